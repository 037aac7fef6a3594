#include "cmd/patching/sampling.h"

#include "cmd/lowering/lowering.h"
#include "cmd/machine_code/arithmetic.h"
#include "cmd/patching/ring_claim.h"

namespace cudatap::patching {
namespace {

// The complement of a number that rises with the block and then with the thread. Two threads may
// share one, and then the first to come stands for both.
void write_precedence(machine::Assembler& code, machine::Register to, machine::Register spare) {
  using machine::SpecialRegister;
  constexpr std::pair<SpecialRegister, uint32_t> kDigits[] = {{SpecialRegister::block_y, 251},
                                                              {SpecialRegister::block_x, 4093},
                                                              {SpecialRegister::thread_z, 4},
                                                              {SpecialRegister::thread_y, 8},
                                                              {SpecialRegister::thread_x, 32}};
  code.read_special(to, SpecialRegister::block_z);
  for (const auto& [coordinate, base] : kDigits) {
    code.read_special(spare, coordinate);
    code.multiply_add(to, to, base, spare);
  }
  // An unused slot has 0, which must be below that of every thread.
  code.logic(machine::Logic::both, to, to, uint32_t{INT32_MAX});
  code.logic(machine::Logic::differ, to, to, UINT32_MAX);
}

}  // namespace

void write_sampling(machine::Assembler& code, machine::Register block, uint32_t extra_parameter) {
  using lowering::kMatches;
  using machine::Comparison;
  using machine::Sign;
  using probe_log::ExtraParameter;
  // So that the sites of launches that run side by side seldom meet in a slot.
  constexpr uint32_t kSlotsBetweenLaunches = 40503;
  constexpr machine::Predicate kBeaten{3};
  const machine::Register site = block + kArgument;
  // A slot's words are the precedence and the launch.
  const machine::Register own = block + 4;
  const machine::Register address = block + 6;
  const machine::Register seen = block + 8;
  const machine::Address slot{computation::Space::global, address, probe_log::kSampleSlotsStart};

  code.vote(seen, machine::kTrue, kMatches);
  code.read_special(seen + 1, machine::SpecialRegister::lower_lanes);
  code.logic(machine::Logic::both, seen, seen, seen + 1);
  code.compare(kMatches, Comparison::equal, Sign::without, seen, 0U, kMatches);

  code.load_constant(own + 1, 4, kParameterBank,
                     extra_parameter + offsetof(ExtraParameter, launch));
  code.load_constant(address, 8, kParameterBank,
                     extra_parameter + offsetof(ExtraParameter, writer_state));
  code.multiply_add(site, own + 1, kSlotsBetweenLaunches, site);
  code.logic(machine::Logic::both, site, site, probe_log::kSampleSlots - 1);
  code.multiply_add_wide(address, site, uint32_t{sizeof(uint64_t)}, address);
  // A slot only rises, so a stale value from the cache lets too many through, and not too few.
  code.when(kMatches).load(seen, 8, slot);
  write_precedence(code, own, site);

  const auto give_way = [&] {
    code.compare(kBeaten, Comparison::equal, Sign::without, seen + 1, own + 1);
    code.compare(kBeaten, Comparison::greater_or_equal, Sign::without, seen, own, kBeaten);
    combine(code, kMatches, kMatches, !kBeaten);
  };
  give_way();
  code.when(kMatches).atomic(machine::Atomic::maximum, seen, 8, slot, own);
  give_way();
  code.return_through(block + kLink);
}

}  // namespace cudatap::patching
