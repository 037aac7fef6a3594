// What a thread has stored, so that a value keeps its history through the stack and shared memory.
#pragma once

#include <set>
#include <unordered_map>

#include "cmd/divergence/graph.h"

namespace cudatap::divergence {

class OwnMemory {
 public:
  // These tell where generic addresses lead.
  void note_shared_window(uint32_t high_word) { shared_window_ = high_word; }
  void note_constant(uint32_t word);
  void note_stack_pointer(uint32_t pointer);

  // Turns a generic address into one of its space.
  void resolve(traces::Access& access) const;

  void store(const Touch& touch, const Graph& graph);
  // The values that its stores left in these bytes. Empty unless they still hold `bits`.
  std::vector<ValueId> holders(computation::Space space, uint64_t address, uint32_t size,
                               uint64_t bits) const;

 private:
  struct Cell {
    ValueId value;
    uint8_t bits;
  };

  // By space.
  std::array<std::unordered_map<uint64_t, Cell>, 4> cells_;
  std::optional<uint32_t> shared_window_;
  // The low word of the local window's start is among these.
  std::set<uint32_t> window_starts_;
  uint32_t stack_top_ = 0;
  uint32_t stack_pointer_ = 0;
};

}  // namespace cudatap::divergence
