#include "common/cubin/bank_reads.h"

#include <algorithm>

#include "common/cubin/constant_use.h"

namespace cudatap {
namespace {

// Collects the reads of the bytes from `base` on.
class ReadWidths {
 public:
  ReadWidths(uint32_t base, uint32_t size) : base_(base), widths_(size) {}

  void add(const ConstantOperand& operand) {
    if (operand.indexed || !operand.bank) return add_indirect(operand.bank ? operand.size : 1);
    const auto end = std::min<uint64_t>(operand.offset + operand.size, base_ + widths_.size());
    for (uint32_t at = std::max(operand.offset, base_); at < end; ++at) {
      narrow(widths_[at - base_], operand.size);
    }
  }
  void add_indirect(uint32_t width) { narrow(indirect_, width); }

  BankReads reads() const {
    BankReads found{.indirect = indirect_};
    for (auto first = widths_.begin(); first != widths_.end();) {
      const auto last =
          std::find_if(first, widths_.end(), [first](uint8_t width) { return width != *first; });
      if (*first != 0) {
        found.direct.push_back({static_cast<uint32_t>(first - widths_.begin()),
                                static_cast<uint32_t>(last - first), *first});
      }
      first = last;
    }
    return found;
  }

 private:
  static void narrow(uint8_t& known, uint32_t width) {
    if (known == 0 || width < known) known = static_cast<uint8_t>(width);
  }

  uint32_t base_;
  std::vector<uint8_t> widths_;
  uint8_t indirect_ = 0;
};

std::vector<ConstantOperand> operands_in(unsigned bank, const Reach& reach) {
  std::vector<ConstantOperand> operands;
  for (const Routine& routine : reach.routines) {
    for (const auto& [index, operand] : routine.constant_operands) {
      if (operand.bank.value_or(bank) != bank) continue;
      operands.push_back(as_read(routine.instruction_at(index), operand));
      // The loader has yet to fill in its offset.
      if (routine.is_relocated(index)) operands.back().indexed = true;
    }
  }
  return operands;
}

bool is_plain_field(const ConstantOperand& operand, const Architecture& architecture) {
  return std::ranges::any_of(architecture.plain_fields, [&](const FieldRange& fields) {
    return operand.offset >= fields.begin && operand.offset + operand.size <= fields.end;
  });
}

// Before the device link, operands have no bank yet.
std::optional<Architecture> decoded_architecture(const Cubin& cubin) {
  return cubin.elf().is_linked() ? known_architecture(cubin.elf().sm()) : std::nullopt;
}

}  // namespace

std::optional<BankReads> parameter_reads(const Cubin& cubin, const Reach& reach, uint32_t base,
                                         uint32_t size) {
  const std::optional<Architecture> architecture = decoded_architecture(cubin);
  if (!architecture) return std::nullopt;
  ReadWidths widths(base, size);
  if (reach.calls_through_pointer) widths.add_indirect(1);
  for (const ConstantOperand& operand : operands_in(kParameterBank, reach)) {
    widths.add(operand);
    // Several of the driver's fields lead to the parameters, and not all of them are known.
    if (!operand.indexed && operand.offset < base && !is_plain_field(operand, *architecture)) {
      widths.add_indirect(1);
    }
  }
  return widths.reads();
}

std::optional<BankReads> constant_reads(const Cubin& cubin, const Reach& reach) {
  if (!decoded_architecture(cubin) || cubin.constants().empty()) return std::nullopt;
  ReadWidths widths(0, kBankSize);
  // A constant that starts as an address may lead to any other.
  const bool has_addresses = std::ranges::any_of(cubin.constants(), [&](uint32_t constant) {
    return !cubin.addresses_in(cubin.elf().symbol(constant)).empty();
  });
  if (has_addresses || may_take_address_of_constants(cubin, reach)) widths.add_indirect(1);
  for (const ConstantOperand& operand : operands_in(kVariableBank, reach)) widths.add(operand);
  return widths.reads();
}

}  // namespace cudatap
