#include "cmd/bank_layout/named_bytes.h"

#include <algorithm>

#include "common/cubin/nv_info.h"

namespace cudatap {
namespace {

// The slot that a call into the driver loads through a register. Branches are not followed, so any
// other use of an index counts as unknown.
std::optional<uint32_t> system_call_slot(const Cubin& cubin, const Routine& routine,
                                         const std::vector<uint32_t>& system_calls,
                                         const Routine::Operand& load) {
  if (load.operand.bank != kAddressBank) return std::nullopt;
  const std::optional<size_t> setter = routine.index_move(load.instruction);
  const auto move = setter ? immediate_move(routine.instruction_at(*setter)) : std::nullopt;
  if (!setter || !move) return std::nullopt;
  const auto call = std::ranges::upper_bound(system_calls, load.instruction * sizeof(Instruction));
  if (call == system_calls.end() ||
      !calls_what_is_loaded(routine.instruction_at(*call / sizeof(Instruction)),
                            routine.instruction_at(load.instruction))) {
    return std::nullopt;
  }
  const uint32_t offset = load.operand.offset + move->value;
  const std::span<const Relocation> slots = cubin.address_slots(offset, load.operand.size);
  if (slots.size() != 1) return std::nullopt;
  const Symbol& target = cubin.elf().symbol(slots.front().symbol);
  return target.is_function() && target.section == 0 ? std::optional(offset) : std::nullopt;
}

}  // namespace

NamedBytes::NamedBytes(const Cubin& cubin, const Reach& reach)
    : undecided_(!known_architecture(cubin.elf().sm()) || !cubin.elf().is_linked()) {
  for (const Routine& routine : reach.routines) {
    const std::vector<uint32_t> system_calls =
        system_call_offsets(cubin.function_info(routine.section));
    for (const Routine::Operand& use : routine.constant_operands) {
      const ConstantOperand& operand = use.operand;
      if (operand.bank == kParameterBank) continue;  // It is the kernel's own
      if (!operand.bank) {
        undecided_ = true;
      } else if (!operand.indexed) {
        add(*operand.bank, operand.offset, operand.size);
      } else if (const auto slot = system_call_slot(cubin, routine, system_calls, use)) {
        add(*operand.bank, *slot, operand.size);
      } else {
        indexed_banks_.insert(*operand.bank);
      }
    }
  }
}

void NamedBytes::add(uint32_t bank, uint32_t offset, uint32_t size) {
  for (uint32_t byte = 0; byte < size; ++byte) bytes_[bank].insert(offset + byte);
}

bool NamedBytes::names(uint32_t bank, uint32_t offset, uint32_t size) const {
  const auto bytes = bytes_.find(bank);
  if (bytes == bytes_.end()) return false;
  const auto first = bytes->second.lower_bound(offset);
  return first != bytes->second.end() && *first - offset < size;
}

bool NamedBytes::may_name(uint32_t bank, uint32_t offset, uint32_t size) const {
  return undecided_ || indexed_banks_.contains(bank) || names(bank, offset, size);
}

}  // namespace cudatap
