#include "cmd/post_mortem/rewind.h"

#include <gtest/gtest.h>

#include "routine_of.h"

namespace cudatap::post_mortem {
namespace {

using computation::RegisterFile;
using Registers = std::map<Register, uint32_t>;

constexpr uint64_t kBase = 0x7f00'ffff'ff00;
constexpr uint32_t kThread = 77;
constexpr uint32_t kLoaded = 0xabcd;

Register general(uint8_t number) {
  return {RegisterFile::general, number};
}

// The first parameter is kBase.
Sources sources_of(const Registers& registers) {
  return {[&registers](Register wanted) {
            return registers.contains(wanted) ? Word(registers.at(wanted)) : std::nullopt;
          },
          [](uint8_t bank, uint32_t offset) {
            const bool is_base = bank == 0 && (offset == 0x210 || offset == 0x214);
            return is_base ? Word(static_cast<uint32_t>(kBase >> (offset - 0x210) * 8))
                           : std::nullopt;
          },
          {kThread, 0, 0},
          {3, 0, 0}};
}

TEST(IntegerModel, ComputesWhatAddressesAreMadeOf) {
  const Registers held = {{general(2), 0xfffffff0},
                          {general(3), 5},
                          {general(4), 0x20},
                          {{RegisterFile::predicate, 0}, 1}};
  const Register p1{RegisterFile::predicate, 1};
  for (const auto& [text, wanted, expected] : std::vector<std::tuple<const char*, Register, Word>>{
           {"IADD3 R8, P1, R2, R4, RZ", general(8), 0x10},
           {"IADD3 R8, P1, R2, R4, RZ", p1, 1},
           {"IADD3 R8, P1, R3, R4, RZ", p1, 0},
           {"IADD3 R8, R4, -R3, RZ", general(8), 0x1b},
           {"IADD3.X R8, R3, R4, RZ, P0, !PT", general(8), 0x26},
           {"IMAD.WIDE R8, R2, 0x4, R2", general(8), 0xffffffb0},
           {"IMAD.WIDE R8, R2, 0x4, R2", general(9), 5},
           {"IMAD.WIDE.U32 R8, R2, 0x4, R2", general(9), 9},
           {"LEA R8, P1, R3, R4, 0x2", general(8), 0x34},
           {"LEA.HI.X R8, R2, R4, R3, 0x2, P0", general(8), 0x38},
           {"SHF.R.S32.HI R8, RZ, 0x1f, R2", general(8), 0xffffffff},
           {"SHF.L.U64.HI R8, R2, 0x4, R3", general(8), 0x5f},
           {"LOP3.LUT R8, R3, R4, RZ, 0xfc, !PT", general(8), 0x25},
           {"SEL R8, R3, R4, !P0", general(8), 0x20},
           {"ISETP.LT.AND P1, PT, R2, R3, PT", p1, 1},
           {"ISETP.LT.U32.AND P1, PT, R2, R3, PT", p1, 0},
           {"S2R R8, SR_CTAID.X", general(8), 3},
           {"LDC.64 R8, c[0x0][0x210]", general(9), 0x7f00},
           {"S2R R8, SR_CLOCKLO", general(8), std::nullopt},
           {"IADD3 R8, R3, R20, RZ", general(8), std::nullopt},
           {"FADD R8, R3, R4", general(8), std::nullopt},
           {"LDC R8, c[0x3][0x0]", general(8), std::nullopt}}) {
    EXPECT_EQ(result_of(routine_of({text}).instructions[0], wanted, sources_of(held)), expected)
        << text;
  }
}

// The registers before each instruction. Loads give kLoaded.
std::vector<Registers> states_of(const decoding::Routine& routine) {
  std::vector<Registers> states(1);
  for (const decoding::Decoded& code : routine.instructions) {
    Registers next = states.back();
    for (const decoding::Registers& each : code.writes) {
      for (uint8_t i = 0; i < each.count; ++i) {
        const Register target{each.file, static_cast<uint8_t>(each.first + i)};
        next[target] = result_of(code, target, sources_of(states.back())).value_or(kLoaded);
      }
    }
    states.push_back(std::move(next));
  }
  return states;
}

// R2 and R3 before instruction `faulted`, however far the warp has run on.
void expect_address(const decoding::Routine& routine, uint32_t faulted, uint64_t address,
                    uint32_t lost_from = UINT32_MAX) {
  const std::vector<Registers> states = states_of(routine);
  for (uint32_t stopped = faulted; stopped < routine.instructions.size(); ++stopped) {
    Rewind rewind(routine, faulted, stopped);
    const Word low = rewind.before_fault(general(2), sources_of(states[stopped]));
    const Word high = rewind.before_fault(general(3), sources_of(states[stopped]));
    EXPECT_EQ(low, stopped < lost_from ? Word(static_cast<uint32_t>(address)) : std::nullopt)
        << stopped;
    EXPECT_EQ(high, stopped < lost_from ? Word(static_cast<uint32_t>(address >> 32)) : std::nullopt)
        << stopped;
  }
}

TEST(Rewind, MakesAgainAnAddressThatTheLoadOverwrote) {
  expect_address(
      routine_of({"S2R R0, SR_TID.X", "LDC.64 R2, c[0x0][0x210]", "IMAD.WIDE R2, R0, 0x4, R2",
                  "LDG.E.64 R2, desc[UR4][R2.64]", "MOV R0, 0x1", "EXIT"}),
      3, kBase + uint64_t{4} * kThread);
}

TEST(Rewind, UndoesTheStepsOfAnAddressThatCameFromMemory) {
  expect_address(
      routine_of({"LDG.E.64 R2, desc[UR4][R6.64]", "STG.E desc[UR4][R2.64], R0",
                  "IADD3 R2, P0, R2, -0x100, RZ", "IADD3.X R3, R3, -0x1, RZ, P0, !PT", "EXIT"}),
      1, uint64_t{kLoaded} << 32 | kLoaded);
}

TEST(Rewind, KnowsNothingOfSuchAnAddressOnceItIsOverwritten) {
  expect_address(routine_of({"LDG.E.64 R2, desc[UR4][R6.64]", "STG.E desc[UR4][R2.64], R0",
                             "MOV R0, 0x1", "LDC.64 R2, c[0x0][0x210]", "EXIT"}),
                 1, uint64_t{kLoaded} << 32 | kLoaded, 4);
}

TEST(Rewind, TellsWhetherAGuardLetItRunThatHasChangedSince) {
  const decoding::Routine routine =
      routine_of({"S2R R0, SR_TID.X", "ISETP.GE.AND P0, PT, R0, 0x40, PT",
                  "@!P0 STG.E desc[UR4][R2.64], R0", "ISETP.GE.AND P0, PT, R0, 0x80, PT", "EXIT"});
  EXPECT_EQ(Rewind(routine, 2, 4).ran(sources_of(states_of(routine)[4])), false);
}

}  // namespace
}  // namespace cudatap::post_mortem
