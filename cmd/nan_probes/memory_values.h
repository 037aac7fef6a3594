// What may be in shared memory and on the stack. Addresses are not followed, so a load may get what
// any store has put in a like place.
#pragma once

#include <map>
#include <tuple>

#include "cmd/decoding/spelling.h"
#include "cmd/nan_probes/value_graph.h"

namespace cudatap::nan_probes {

// In bytes, of a load or a store with this value.
uint32_t access_size(const decoding::Spelling& spelling, const decoding::Operand& operand);
// The registers that a store or an atomic writes to memory.
std::vector<const decoding::Operand*> stored_operands(const decoding::Decoded& instruction,
                                                      const decoding::Spelling& spelling);

class MemoryValues {
 public:
  explicit MemoryValues(ValueGraph& graph) : graph_(graph) {}

  // The 16 bits at `index` of an access of `size` bytes. No address stands for shared memory.
  void store(const decoding::Operand* address, uint32_t size, uint32_t index, ValueId value);
  std::vector<ValueId> load(const decoding::Operand* address, uint32_t size, uint32_t index);

 private:
  enum class Area : uint8_t { shared, slot, any_slot, by_pointer };

  ValueId cell(Area area, int64_t first, uint32_t second = 0);
  std::vector<ValueId> shared_cells(uint32_t size, uint32_t index);

  ValueGraph& graph_;
  std::map<std::tuple<Area, int64_t, uint32_t>, ValueId> cells_;
};

}  // namespace cudatap::nan_probes
