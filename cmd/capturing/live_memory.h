// A process's memory at one moment: what a pointer leads to, and the pieces that it is saved in.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "cmd/records/saved_launch.h"

namespace cudatap::capturing {

struct Region {
  uint64_t start = 0;
  uint64_t end = 0;
  AllocationKind kind = AllocationKind::device;

  uint64_t size() const { return end - start; }
  bool operator==(const Region&) const = default;
};

class LiveMemory {
 public:
  // `allocations` are in the order in which they were made. `mappings` has the end of each by its
  // start. `is_for_node`: a graph's tensors may have been given back, and their blocks cut anew.
  LiveMemory(const std::vector<run::Allocation>& allocations,
             const std::map<uint64_t, uint64_t>& mappings, bool is_for_node);

  // False for most words that are no address, at little cost.
  bool may_hold(uint64_t address) const { return address - lowest_ <= span_; }
  // The tensor or the allocation around `address`, or else one that ends there.
  std::optional<Region> buffer_at(uint64_t address) const;
  // The same for one that ends just there, unless that is a free block.
  std::optional<Region> buffer_ending_at(uint64_t address) const;
  // The pieces that overlap these addresses, each whole. They are the same whoever asks.
  std::vector<Region> pieces_over(uint64_t start, uint64_t end) const;

 private:
  Region between_tensors(const Region& segment, uint64_t address) const;
  bool has_tensor_edge_within(uint64_t start, uint64_t end) const;

  // Both in order, and without overlaps. Tensors lie within the others.
  std::vector<Region> regions_;
  std::vector<Region> tensors_;
  uint64_t lowest_ = UINT64_MAX;
  uint64_t span_ = 0;
};

}  // namespace cudatap::capturing
