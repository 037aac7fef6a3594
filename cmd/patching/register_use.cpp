#include "cmd/patching/register_use.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "cmd/machine_code/assembler.h"
#include "cmd/sass/statement.h"
#include "cmd/sass/text.h"

namespace cudatap::patching {
namespace {

// A warp gets registers in steps of 8 a thread, from the 512 a thread of its quarter of the
// multiprocessor, which holds at most 16 warps.
unsigned count_at_same_occupancy(unsigned count) {
  constexpr unsigned kStep = 8;
  constexpr unsigned kInQuarter = 512;
  const unsigned warps = std::min(16U, kInQuarter / ((count + kStep - 1) / kStep * kStep));
  return std::min(255U, kInQuarter / warps / kStep * kStep);
}

// "0x20", "-0x20", "0xffffffe0"
std::optional<int32_t> immediate_in(std::string_view word) {
  const bool is_negative = sass::take_prefix(word, "-");
  if (!sass::take_prefix(word, "0x")) return std::nullopt;
  const std::optional<uint32_t> bits = sass::number_in(word, 16);
  if (!bits) return std::nullopt;
  return static_cast<int32_t>(is_negative ? 0 - *bits : *bits);
}

// In [R1+-0x8]
uint32_t bytes_below_stack(std::string_view text) {
  sass::take_until(text, "[R1+-0x");
  return sass::number_in(sass::take_until(text, "]"), 16).value_or(0);
}

// From sm_100 on, the text also has the predicates that an addition does not write.
std::vector<std::string_view> operands_that_count(const sass::Statement& statement) {
  std::vector<std::string_view> operands = statement.operands;
  std::erase_if(operands, [](std::string_view one) { return sass::is_among(" RZ PT !PT ", one); });
  return operands;
}

// LOP3.LUT R1, R1, 0xfffffff0, RZ, 0xc0, !PT
bool aligns_stack(const decoding::Decoded& instruction) {
  if (instruction.opcode != "LOP3.LUT") return false;
  const sass::Statement statement(instruction.listed.text);
  const std::vector<std::string_view> operands = operands_that_count(statement);
  if (statement.guarded || operands.size() != 4) return false;
  const uint32_t alignment = 0 - static_cast<uint32_t>(immediate_in(operands[2]).value_or(0));
  return operands[0] == "R1" && operands[1] == "R1" && operands[3] == "0xc0" &&
         std::has_single_bit(alignment) && alignment >= Stack().alignment;
}

// The instructions of a routine around which R1 moves by amounts that are not constant. That is so
// for alloca, which lowers and then aligns it, and for a frame that is aligned at its start. An
// epilogue then gives R1 its old value. Empty if it is written in any other way.
std::optional<std::vector<bool>> uneven_moves(const decoding::Routine& routine, unsigned sm) {
  std::vector<bool> moves(routine.instructions.size());
  const bool is_realigned = std::ranges::any_of(routine.instructions, aligns_stack);
  bool is_unaligned = false;
  for (size_t i = 0; i < moves.size(); ++i) {
    const decoding::Decoded& instruction = routine.instructions[i];
    const bool is_even = stack_step(instruction, sm).has_value();
    moves[i] = is_unaligned || !is_even;
    if (is_unaligned && !is_straight(instruction)) return std::nullopt;
    if (is_even) continue;
    const sass::Statement statement(instruction.listed.text);
    if (!is_realigned || statement.guarded) return std::nullopt;
    const bool restores = sass::is_among(" MOV IMAD.MOV IMAD.MOV.U32 ", statement.opcode);
    is_unaligned = !restores && !aligns_stack(instruction);
  }
  if (is_unaligned) return std::nullopt;
  return moves;
}

std::optional<Stack> stack_of(const decoding::Kernel& kernel) {
  Stack stack;
  for (const decoding::Routine& routine : kernel.routines) {
    if (!uneven_moves(routine, kernel.sm)) return std::nullopt;
    for (const decoding::Decoded& instruction : routine.instructions) {
      const std::optional<int32_t> even_step = stack_step(instruction, kernel.sm);
      const int32_t step = even_step.value_or(0);
      // Only a called function gives its frame back.
      stack.may_reach_limit |= !even_step || step > 0;
      if (step % 4 != 0) return std::nullopt;
      while (step % static_cast<int32_t>(stack.alignment) != 0) stack.alignment /= 2;
      stack.red_zone = std::max(stack.red_zone, bytes_below_stack(instruction.listed.text));
    }
  }
  return stack;
}

RegisterState state_after(const decoding::Decoded& instruction, RegisterState state) {
  const sass::Statement statement(instruction.listed.text);
  if (instruction.is_asynchronous) {
    state.in_flight |= set_of(instruction.reads) | set_of(instruction.writes);
  } else if (statement.opcode == "WARPGROUP.DEPBAR.LE" && !statement.guarded &&
             statement.operands.back() == "0x0") {
    state.in_flight.reset();
  } else if (statement.stem() == "USETMAXREG") {
    constexpr int32_t kFewest = 24;
    const int32_t count =
        statement.operands.empty() ? kFewest : immediate_in(statement.operands.back()).value_or(0);
    const unsigned usable = std::max(count, kFewest) - RegisterBudget::kReserved;
    // A request for more can fail, and is then repeated.
    state.usable = std::min(state.usable, usable);
  }
  return state;
}

}  // namespace

RegisterSet set_of(const std::vector<decoding::Registers>& registers) {
  RegisterSet set;
  for (const decoding::Registers& some : registers) {
    if (some.file != computation::RegisterFile::general) continue;
    for (size_t i = some.first; i < std::min<size_t>(some.first + some.count, set.size()); ++i) {
      set.set(i);
    }
  }
  return set;
}

bool RegisterState::merge(const RegisterState& other) {
  const bool changes = (other.in_flight & ~in_flight).any() || other.usable < usable;
  in_flight |= other.in_flight;
  usable = std::min(usable, other.usable);
  stack_is_moving |= other.stack_is_moving;
  return changes;
}

std::vector<RegisterState> register_states(const decoding::Routine& routine,
                                           const ControlFlow& flow, unsigned sm) {
  std::vector<RegisterState> states(routine.instructions.size());
  std::vector<uint32_t> changed;
  for (uint32_t i = 0; i < states.size(); ++i) {
    const decoding::Decoded& instruction = routine.instructions[i];
    if (instruction.is_asynchronous || instruction.stem == "USETMAXREG") changed.push_back(i);
  }
  while (!changed.empty()) {
    const uint32_t index = changed.back();
    changed.pop_back();
    const RegisterState after = state_after(routine.instructions[index], states[index]);
    states[index].merge(after);
    for (const uint32_t next : flow.successors(index)) {
      if (states[next].merge(after)) changed.push_back(next);
    }
  }
  if (const std::optional<std::vector<bool>> moves = uneven_moves(routine, sm)) {
    for (size_t i = 0; i < states.size(); ++i) states[i].stack_is_moving = (*moves)[i];
  }
  return states;
}

std::optional<int32_t> stack_step(const decoding::Decoded& instruction, unsigned sm) {
  if (instruction.is_understood && !set_of(instruction.writes).test(1)) return 0;
  const sass::Statement statement(instruction.listed.text);
  const std::vector<std::string_view> operands = operands_that_count(statement);
  if (!instruction.is_understood && (operands.empty() || operands[0] != "R1")) return 0;
  if (statement.guarded || operands.size() < 2 || operands[0] != "R1") return std::nullopt;
  if (operands.back() == fmt::format("c[0x0][{:#x}]", machine::stack_top_field(sm))) return 0;
  const bool adds = sass::is_among(" IADD IADD3 VIADD ", statement.opcode) && operands.size() == 3;
  return adds && operands[1] == "R1" ? immediate_in(operands[2]) : std::nullopt;
}

RegisterBudget::RegisterBudget(const decoding::Kernel& kernel, uint32_t count)
    : used(std::clamp(count, 2 * kReserved, 255U) - kReserved),
      usable(count_at_same_occupancy(used + kReserved) - kReserved),
      stack(stack_of(kernel)) {
  for (const decoding::Routine& routine : kernel.routines) {
    for (const decoding::Decoded& instruction : routine.instructions) {
      // Warps then trade registers, and the sums must stay as the compiler has worked them out.
      if (instruction.stem == "USETMAXREG") usable = used;
    }
  }
}

}  // namespace cudatap::patching
