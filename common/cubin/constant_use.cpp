#include "common/cubin/constant_use.h"

#include <algorithm>

#include "common/cubin/symbol_names.h"

namespace cudatap {
namespace {

bool leads_to_constants(const ConstantOperand& operand, const Architecture& architecture) {
  if (!operand.bank) return true;
  // With the generic address of constant space, any load or callee can read it.
  const uint32_t field = architecture.constant_space_field;
  return *operand.bank == kParameterBank && operand.offset < field + kAddressSize &&
         operand.offset + operand.size > field;
}

bool leads_to_constants(const Symbol& symbol, const CubinElf& elf) {
  if (symbol.section != 0) return space_of(elf.section(symbol.section)) == Space::constant;
  return !is_leaf_system_call(symbol.name) && !symbol.is_undefined_shared_memory();
}

bool leads_to_constants(const Reach& reach, const CubinElf& elf, const Architecture& architecture) {
  if (reach.calls_through_pointer) return true;
  for (const Routine& routine : reach.routines) {
    for (const Routine::Operand& use : routine.constant_operands) {
      if (leads_to_constants(use.operand, architecture)) return true;
    }
  }
  return std::ranges::any_of(
      reach.symbols, [&](uint32_t index) { return leads_to_constants(elf.symbol(index), elf); });
}

bool names_variable_bank(const Reach& reach) {
  return std::ranges::any_of(reach.routines, [](const Routine& routine) {
    return std::ranges::any_of(routine.constant_operands, [](const Routine::Operand& use) {
      return use.operand.bank == kVariableBank;
    });
  });
}

}  // namespace

bool may_read_constants(const Cubin& cubin, const Reach& reach) {
  if (cubin.elf().is_linked() && cubin.constants().empty()) return false;
  return names_variable_bank(reach) || may_take_address_of_constants(cubin, reach);
}

bool may_take_address_of_constants(const Cubin& cubin, const Reach& reach) {
  const CubinElf& elf = cubin.elf();
  const std::optional<Architecture> architecture = known_architecture(elf.sm());
  if (!architecture || leads_to_constants(reach, elf, *architecture)) return true;
  if (!reach.indexes_address_bank) return false;
  const Reach of_slots = reach_of_address_bank(cubin);
  return names_variable_bank(of_slots) || leads_to_constants(of_slots, elf, *architecture);
}

}  // namespace cudatap
