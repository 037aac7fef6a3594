// The bytes that copies and memsets touch, and which of those ranges are whole buffers.
#pragma once

#include <set>
#include <unordered_map>

#include "cmd/ordering/accesses.h"
#include "cmd/ordering/calls.h"

namespace cudatap::ordering {

// Without their work, step and allocation. A side that is an array, or has no bytes, is empty.
struct Sides {
  std::optional<Access> read;
  std::optional<Access> written;
};

// Empty for a step that is no copy or memset.
Sides sides_of(const Timeline& timeline, const Timeline::Step& step);

// A launch does not say how far a kernel goes from its pointer. One that is given a buffer's start
// and an offset works on another part than a copy of the first chunk does. So a pointer counts
// against a copy only where that covers a whole buffer, and this tells by all the calls of a run.
class Buffers {
 public:
  explicit Buffers(const Run& run);

  bool is_whole(Id process, const Access& transfer, uint64_t pointer) const;
  // The nearest that any launch has in the transfer's allocation, unless one has its very start.
  std::optional<uint64_t> pointer_below(Id process, const Access& transfer) const;

 private:
  const Run& run_;
  // By process: the longest transfer from each start, and the pointers of its launches.
  std::vector<std::unordered_map<uint64_t, uint64_t>> longest_;
  std::vector<std::set<uint64_t>> pointers_;
};

}  // namespace cudatap::ordering
