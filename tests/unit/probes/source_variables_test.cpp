#include "cmd/source_variables/source_variables.h"

#include "cmd/source_variables/value_tracker.h"
#include "common/cubin/find_section.h"
#include "lines_kernel.h"

namespace cudatap::source_variables {
namespace {

class VariablesInKernel : public WithLinesKernel {
 protected:
  static std::optional<Variable> at_line(int line, const std::string& name, unsigned sm = 90) {
    const probe_plan::Place place = debug(sm).leads(line).at(0);
    return SourceVariables(debug(sm).cubin, debug(sm).code)
        .find(place.routine, place.instruction, name);
  }
};

decoding::Routine routine_from(const std::vector<std::string>& texts) {
  decoding::Routine routine{.functions = {{"f", 0, 0}}};
  for (std::string_view text : texts) {
    sass::Instruction listed;
    if (text.starts_with(".L: ")) listed.labels = {".L"};
    listed.text = text.substr(listed.labels.empty() ? 0 : 4);
    routine.instructions.push_back(decoding::decode_instruction(listed, {}, 90));
  }
  routine.instructions.push_back(decoding::decode_instruction({.text = "EXIT"}, {}, 90));
  return routine;
}

constexpr Holder kSpillSlot{Holder::Kind::stack, 0x10};

// Of a value that starts in R4, unless told: where it is behind these instructions.
Holders tracked_through(const std::vector<std::string>& texts, uint32_t size = 4,
                        Holder start = {Holder::Kind::general, 16}) {
  const decoding::Routine routine = routine_from(texts);
  const control_flow::Flow flow(routine);
  const ValueTracker tracker(routine, flow, {{.location = 0x07010010}});
  return tracker.follow({{0, {start}}}, size).back().value();
}

Holders in_registers(std::initializer_list<uint32_t> numbers) {
  Holders holders;
  for (const uint32_t number : numbers) holders.push_back({Holder::Kind::general, 4 * number});
  return holders;
}

TEST(ValueTracker, FollowsMovesUntilTheyAreOverwritten) {
  EXPECT_EQ(tracked_through({"MOV R7, R4", "MOV R4, R4"}), in_registers({4, 7}));
  EXPECT_EQ(tracked_through({"MOV R7, R4", "IADD3 R4, R4, 0x1, RZ"}), in_registers({7}));
  EXPECT_EQ(tracked_through({"MOV R5, R4", "LDC.64 R4, c[0x0][0x210]"}), Holders());
  EXPECT_EQ(tracked_through({"@P0 MOV R7, R4", "@P0 MOV R4, R4"}), in_registers({4}));
  EXPECT_EQ(tracked_through({"IMAD.MOV R7, RZ, RZ, -R4"}), in_registers({4}));
  EXPECT_EQ(tracked_through({"MOV R7, R4", "FUTURE R9"}), Holders());
}

TEST(ValueTracker, KeepsOnlyWhatHoldsOnEveryPath) {
  EXPECT_EQ(tracked_through({"MOV R7, R4", "@P0 BRA `(.L)", "MOV R4, RZ", "MOV R8, R7", ".L: NOP"}),
            in_registers({7}));
  EXPECT_EQ(tracked_through({"MOV R7, R4", ".L: MOV R8, R7", "MOV R7, RZ", "@P0 BRA `(.L)"}),
            in_registers({4}));
}

TEST(ValueTracker, ACallKeepsOnlyWhatTheAbiSaves) {
  EXPECT_EQ(tracked_through({"MOV R16, R4", "MOV R33, R4", "MOV R36, R4", "CALL.ABS.NOINC `(f)"}),
            in_registers({16, 36}));
}

TEST(ValueTracker, FollowsSpillsAndHalves) {
  EXPECT_EQ(tracked_through({"STL [R1+0x10], R4", "STL [R1+0x20], R4", "LDL R9, [R1+0x10]",
                             "LDL R10, [R1+0x20]", "STL.64 [R1+0xc], RZ", "MOV R4, RZ"}),
            in_registers({9}));
  EXPECT_EQ(tracked_through({"PRMT R6, R6, 0x5410, R4", "MOV R4, RZ"}, 2),
            (Holders{{Holder::Kind::general, 26}}));
}

TEST(ValueTracker, FollowsAPredicateOnlyWhereItsBitMakesABool) {
  const std::vector<std::string> texts{"P2R R0, PR, RZ, 0x1", "P2R R2, PR, RZ, 0x2",
                                       "STL [R1+0x10], R0", "CALL.ABS.NOINC `(f)"};
  EXPECT_EQ(tracked_through(texts, 1, {Holder::Kind::predicate, 0}), Holders{kSpillSlot});
  EXPECT_EQ(tracked_through(texts, 1, {Holder::Kind::predicate, 4}), Holders());
}

TEST(ValueTracker, ASlotEndsWithItsLastUse) {
  EXPECT_EQ(tracked_through({"LDL.LU R9, [R1+0x10]"}, 4, kSpillSlot), in_registers({9}));
}

TEST(ValueTracker, AValueThatIsFirstSeenAtItsReloadIsInItsSlotToo) {
  const decoding::Routine routine = routine_from({"LDL R4, [R1+0x10]", "IADD3 R4, R5, 0x1, RZ"});
  const control_flow::Flow flow(routine);
  const ValueTracker tracker(routine, flow, {{.location = 0x07010010}});
  const Holder loaded = in_registers({4})[0];
  EXPECT_EQ(tracker.alike_after(0, loaded, 4), (Holders{loaded, kSpillSlot}));
  EXPECT_EQ(tracker.alike_after(1, loaded, 4), Holders{loaded});
}

// The location list says there that `x` is what the other branch has made of it.
TEST_F(VariablesInKernel, ABranchHasTheValueFromBeforeItsSibling) {
  for (const unsigned sm : {80, 90, 120}) {
    const LinesKernel& kernel = debug(sm);
    const std::vector<probe_plan::Place> line = kernel.places("lines.cu:22").places;
    const auto use = std::ranges::find_if(
        line, [&](const probe_plan::Place& place) { return kernel.at(place).stem == "LOP3"; });
    ASSERT_NE(use, line.end());
    const Variable x = at_line(23, "x", sm).value();
    ASSERT_EQ(x.pieces.size(), 1U) << sm;
    EXPECT_EQ(x.pieces[0].value->source.number, kernel.at(*use).reads.at(0).first) << sm;
  }
}

TEST_F(VariablesInKernel, WhatHasNoValueYetHasNoPieces) {
  for (const auto& [line, name] : {std::pair(17, "v"), {20, "x"}, {27, "pair"}}) {
    EXPECT_TRUE(at_line(line, name).value().pieces.empty()) << name;
    EXPECT_EQ(at_line(line, name).value().why_missing,
              "the compiled code has not given it a value yet");
  }
  EXPECT_EQ(at_line(14, "x").value().why_missing, "it is declared further down");
  EXPECT_EQ(at_line(28, "pair").value().pieces.at(0).size, 4U);
  EXPECT_EQ(at_line(30, "pair").value().pieces.at(0).size, 8U);
  EXPECT_EQ(at_line(16, "i").value().pieces.size(), 1U);
}

TEST_F(VariablesInKernel, ScopesEndAtBlocksAndAtInlinedFunctions) {
  EXPECT_FALSE(at_line(20, "i"));
  EXPECT_FALSE(at_line(7, "sum"));
  EXPECT_EQ(at_line(7, "x").value().type->name, "float");
  EXPECT_EQ(at_line(22, "x").value().type->name, "int");
}

TEST_F(VariablesInKernel, AReferenceIsItsObject) {
  const Variable pair = at_line(10, "pair").value();
  EXPECT_EQ(pair.type->name, "Pair");
  EXPECT_EQ(pair.pieces.at(0).space, computation::Space::generic);
  EXPECT_EQ(pair.pieces.at(0).size, 8U);
}

TEST_F(VariablesInKernel, APointerHasItsPointee) {
  SourceVariables variables(debug().cubin, debug().code);
  const Variable in = variables.find(0, debug().leads(17).at(0).instruction, "in").value();
  EXPECT_EQ(variables.pointee_of(*in.type)->kind, run::TypeKind::float32);
  EXPECT_FALSE(SourceVariables(release().cubin, release().code).has_any());
}

TEST_F(VariablesInKernel, DamageCostsAnswersAndNothingElse) {
  const CubinElf elf(debug().cubin);
  const uint32_t instruction = debug().leads(32).at(0).instruction;
  size_t unanswered = 0;
  for (const char* name : {".debug_info", ".debug_loc", ".nv_debug_info_reg_sass",
                           ".nv_debug_line_sass", ".nv_debug_ptx_txt"}) {
    const Bytes section = elf.section(find_section(elf, name).value()).bytes;
    for (size_t at = 0; at < section.size(); at += section.size() / 12) {
      ByteBuffer cubin = debug().cubin;
      std::fill_n(cubin.begin() + (&section[at] - debug().cubin.data()),
                  std::min<size_t>(40, section.size() - at), std::byte{0xff});
      SourceVariables variables(cubin, debug().code);
      variables.names_at(0, instruction);
      const std::optional<Variable> sum = variables.find(0, instruction, "sum");
      unanswered += !sum || sum->pieces.empty() ? 1 : 0;
      const probe_plan::Places found = probe_plan::places_of("lines.cu:32", debug().code, cubin);
      EXPECT_NE(found.places.empty(), found.problem.empty());
    }
  }
  EXPECT_GT(unanswered, 0U);
}

}  // namespace
}  // namespace cudatap::source_variables
