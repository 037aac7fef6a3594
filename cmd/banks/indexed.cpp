#include "cmd/banks/indexed.h"

#include <algorithm>

#include "common/cubin/sass.h"

namespace cudatap::banks {
namespace {

using Kind = Entry::Kind;

// Linked code reaches a jump table by a displacement that is this much too low.
constexpr uint32_t kJumpTableBias = 0x8000;
constexpr uint32_t kWidestValue = 16;

// The others count only in a bank that has nothing else.
bool can_be_indexed(const Entry& entry) {
  return entry.kind != Kind::driver_field && entry.kind != Kind::unnamed_driver_field &&
         entry.kind != Kind::padding && entry.kind != Kind::unlisted;
}

Entry without_value(Entry entry) {
  entry.origin = Entry::Origin::none;
  entry.value.reset();
  entry.why.clear();
  entry.bytes.clear();
  return entry;
}

std::vector<Entry> reach_of(const Occupants& occupants, std::optional<uint32_t> bank) {
  std::vector<Entry> entries;
  for (const auto& occupant : occupants) {
    const Entry& outline = occupant->outline();
    if (outline.bank == bank.value_or(outline.bank)) entries.push_back(without_value(outline));
  }
  if (std::ranges::any_of(entries, can_be_indexed)) {
    std::erase_if(entries, [](const Entry& entry) { return !can_be_indexed(entry); });
  }
  return entries;
}

const Occupant* occupant_at(const Occupants& occupants, uint32_t bank, uint32_t offset) {
  for (const auto& occupant : occupants) {
    const Entry& outline = occupant->outline();
    if (outline.bank == bank && Access{offset, 1}.overlaps(outline)) return occupant.get();
  }
  return nullptr;
}

// A call into the driver, as for printf, is the only code that nvcc lets index bank 4.
std::optional<Entry> sole_function_slot(const Occupants& occupants) {
  std::optional<Entry> slot;
  for (const auto& occupant : occupants) {
    if (!occupant->outline().is_function) continue;
    if (slot) return std::nullopt;
    slot = occupant->outline();
  }
  return slot;
}

// Code that has all of the offset in the register leaves the bank's start as the displacement, or a
// few bytes more where it loads a value in pieces. That is no hint, unless an array starts there.
bool points_to_target(const Explanation& explanation) {
  const Operand& operand = explanation.operand;
  if (operand.index_base || !operand.symbol.empty() || operand.bank == kLiteralBank) return true;
  const uint32_t from_start = operand.offset - explanation.entries.front().offset;
  return from_start >= kWidestValue ||
         (from_start != 0 && explanation.target && explanation.target->offset == operand.offset);
}

// For `table[i - 1]` the compiler takes the 1 off the table's offset, which then lies at the end of
// the array before it.
bool may_mean_next_array(const Occupants& occupants, const Entry& target, uint32_t offset) {
  if (target.bank == kLiteralBank || offset - target.offset <= target.size / 2) return false;
  for (uint32_t next = target.end(); next <= offset + kWidestValue; ++next) {
    const Occupant* occupant = occupant_at(occupants, target.bank, next);
    if (occupant != nullptr && occupant->array_at(next)) return true;
  }
  return false;
}

}  // namespace

void explain_indexed(const Occupants& occupants, Explanation& explanation) {
  const Operand& operand = explanation.operand;
  explanation.indexed = true;
  explanation.entries = reach_of(occupants, operand.bank);
  if (!operand.bank) return;
  const uint32_t bank = *operand.bank;
  const uint32_t offset = static_cast<uint16_t>(operand.offset + operand.index_base.value_or(0));
  const Occupant* occupant = occupant_at(occupants, bank, offset);
  if (occupant == nullptr && bank == kLiteralBank) {
    occupant = occupant_at(occupants, bank, offset ^ kJumpTableBias);
  }
  const bool is_alone = explanation.entries.size() == 1;
  if (bank == kAddressBank) {
    explanation.target = sole_function_slot(occupants);
  } else if (occupant != nullptr) {
    explanation.target = occupant->array_at(offset);
    if (!is_alone && !points_to_target(explanation)) explanation.target.reset();
    if (explanation.target && operand.symbol.empty() &&
        may_mean_next_array(occupants, *explanation.target, offset)) {
      explanation.target.reset();
    }
  }
  if (!explanation.target) return;
  const Entry& target = *explanation.target;
  const bool is_whole = occupant != nullptr && target.size == occupant->outline().size;
  explanation.is_certain = can_be_indexed(target) &&
                           (is_alone || (!operand.symbol.empty() && !operand.index_base)) &&
                           (is_whole || bank == kAddressBank);
}

}  // namespace cudatap::banks
