#include "cmd/divergence/own_memory.h"

#include <algorithm>

namespace cudatap::divergence {
namespace {

// The window of local memory has 16 MiB, and is aligned to that.
constexpr uint32_t kWithinWindow = 0xffffff;

}  // namespace

void OwnMemory::note_constant(uint32_t word) {
  if ((word & kWithinWindow) == 0) window_starts_.insert(word);
}

void OwnMemory::note_stack_pointer(uint32_t pointer) {
  if (stack_top_ == 0) stack_top_ = pointer;
  stack_pointer_ = pointer;
}

void OwnMemory::resolve(traces::Access& access) const {
  using computation::Space;
  if (access.space != Space::generic) return;
  const auto low = static_cast<uint32_t>(access.address);
  const uint32_t offset = low & kWithinWindow;
  if (access.address >> 32 == shared_window_) {
    access.space = Space::shared;
    access.address = low;
  } else if (offset >= stack_pointer_ && offset < stack_top_ &&
             window_starts_.contains(low - offset)) {
    access.space = Space::local;
    access.address = offset;
  } else {
    access.space = Space::global;
  }
}

void OwnMemory::store(const Touch& touch, const Graph& graph) {
  auto& cells = cells_.at(static_cast<size_t>(touch.space));
  for (uint32_t byte = 0; byte < touch.size; ++byte) {
    if (touch.kind == traces::AccessKind::atomic) {
      cells.erase(touch.address + byte);
      continue;
    }
    const ValueId value = touch.data[byte / 4];
    cells[touch.address + byte] = {value, static_cast<uint8_t>(graph[value].bits >> byte % 4 * 8)};
  }
}

std::vector<ValueId> OwnMemory::holders(computation::Space space, uint64_t address, uint32_t size,
                                        uint64_t bits) const {
  const auto& cells = cells_.at(static_cast<size_t>(space));
  std::vector<ValueId> found;
  for (uint32_t byte = 0; byte < size; ++byte) {
    const auto cell = cells.find(address + byte);
    if (cell == cells.end() || cell->second.bits != static_cast<uint8_t>(bits >> 8 * byte)) {
      return {};
    }
    if (found.empty() || found.back() != cell->second.value) found.push_back(cell->second.value);
  }
  return found;
}

}  // namespace cudatap::divergence
