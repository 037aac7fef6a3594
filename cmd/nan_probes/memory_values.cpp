#include "cmd/nan_probes/memory_values.h"

#include <algorithm>

namespace cudatap::nan_probes {
namespace {

bool is_shared(const decoding::Operand* address) {
  return address == nullptr || address->space == computation::Space::shared;
}

// At a fixed distance from the stack pointer, as spilled registers are.
bool is_slot(const decoding::Operand& address) {
  return address.space == computation::Space::local && address.terms.size() == 1 &&
         address.terms[0].registers == decoding::Registers{.first = 1};
}

}  // namespace

// The rows of a matrix are only aligned as words are.
uint32_t access_size(const decoding::Spelling& spelling, const decoding::Operand& operand) {
  if (spelling.has("U8") || spelling.has("S8")) return 1;
  if (spelling.has("U16") || spelling.has("S16")) return 2;
  return spelling.stem.ends_with("SM") ? 4 : operand.shape.size;
}

// They stand behind the address. A compare-and-swap stores its last, and a surface has a handle.
std::vector<const decoding::Operand*> stored_operands(const decoding::Decoded& instruction,
                                                      const decoding::Spelling& spelling) {
  const auto& spelled = spelling.operands;
  auto one = std::ranges::find(spelled, decoding::SpelledOperand::Kind::brackets,
                               &decoding::SpelledOperand::kind);
  if (one != spelled.end() && (spelling.has("CAS") || spelling.has("CAST"))) ++one;
  std::vector<const decoding::Operand*> stored;
  while (one != spelled.end() && ++one != spelled.end()) {
    for (auto operand = instruction.operands.rbegin(); operand != instruction.operands.rend();
         ++operand) {
      if (operand->is_result || operand->kind != decoding::Operand::Kind::registers ||
          operand->registers.file != one->named.file ||
          operand->registers.first != one->named.number) {
        continue;
      }
      stored.push_back(&*operand);
      break;
    }
    if (instruction.stem == "SUST") break;
  }
  return stored;
}

ValueId MemoryValues::cell(Area area, int64_t first, uint32_t second) {
  const auto [known, is_new] = cells_.try_emplace({area, first, second});
  if (is_new) known->second = graph_.add(ValueGraph::Kind::memory, 0);
  return known->second;
}

// Accesses are aligned, so their size tells where within 8 bytes a value can lie.
std::vector<ValueId> MemoryValues::shared_cells(uint32_t size, uint32_t index) {
  constexpr uint32_t kPlaces = 4;
  const uint32_t step = std::clamp(size / 2, 1U, kPlaces);
  std::vector<ValueId> cells;
  for (uint32_t at = index % step; at < kPlaces; at += step)
    cells.push_back(cell(Area::shared, at));
  return cells;
}

void MemoryValues::store(const decoding::Operand* address, uint32_t size, uint32_t index,
                         ValueId value) {
  if (is_shared(address)) {
    for (const ValueId one : shared_cells(size, index)) graph_.add_input(one, value);
  } else if (is_slot(*address)) {
    graph_.add_input(cell(Area::slot, address->offset / 2 + index), value);
    graph_.add_input(cell(Area::any_slot, size > 2 ? index % 2 : 2), value);
  } else if (address->space != computation::Space::global) {
    graph_.add_input(cell(Area::by_pointer, size, index), value);
  }
}

std::vector<ValueId> MemoryValues::load(const decoding::Operand* address, uint32_t size,
                                        uint32_t index) {
  if (is_shared(address)) return shared_cells(size, index);
  if (address->space == computation::Space::global) return {};
  const ValueId by_pointer = cell(Area::by_pointer, size, index);
  if (is_slot(*address)) return {by_pointer, cell(Area::slot, address->offset / 2 + index)};
  // Without optimisation, the slots have only saved registers, which no pointer leads to.
  if (address->space == computation::Space::generic) return {by_pointer};
  return {by_pointer, cell(Area::any_slot, size > 2 ? index % 2 : 2)};
}

}  // namespace cudatap::nan_probes
