#include "common/cubin/constant_use.h"

#include <algorithm>

#include "common/cubin/symbol_names.h"

namespace cudatap {
namespace {

bool leads_to_constants(const ConstantOperand& operand, const Architecture& architecture) {
  if (!operand.bank || *operand.bank == kVariableBank) return true;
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

}  // namespace

bool may_read_constants(const Cubin& cubin, const Reach& reach) {
  const CubinElf& elf = cubin.elf();
  if (elf.is_linked() && cubin.constants().empty()) return false;
  const std::optional<Architecture> architecture = known_architecture(elf.sm());
  if (!architecture || leads_to_constants(reach, elf, *architecture)) return true;
  return reach.indexes_address_bank &&
         leads_to_constants(reach_of_address_bank(cubin), elf, *architecture);
}

}  // namespace cudatap
