// Finds the buffers that two launches have in common.
#pragma once

#include <vector>

#include "cmd/diff/allocation_pairing.h"
#include "cmd/diff/content_lineage.h"
#include "cmd/diff/content_places.h"

namespace cudatap::diff {

struct BufferMatch {
  // The first pointers to it.
  uint32_t place_a;
  uint32_t place_b;
  const run_file::BufferUse* a;
  const run_file::BufferUse* b;
  // A pointer leads to another place in it in each run.
  bool is_shifted = false;
  // The allocations are no partners: a pool has put the array into another one in each run.
  bool is_elsewhere = false;
  InputJudgement input;
  OutputJudgement output = OutputJudgement::equal;
};

struct BufferMatches {
  // In the order of A's places.
  std::vector<BufferMatch> hashed;
  // Buffers that both point to, of which a run lacks a hash.
  uint64_t unhashed = 0;
  // Pointers of A for which B has none to the same buffer.
  uint64_t unmatched = 0;
  uint64_t outside_tensors = 0;
  uint64_t inaccessible = 0;
};

class BufferMatcher {
 public:
  BufferMatcher(const types::TypedRun& a, const types::TypedRun& b,
                const AllocationPairing& pairing)
      : a_(a), b_(b), pairing_(pairing) {}

  // With `same_kernel`, a buffer must be pointed to from the same place in both: a stale pointer
  // seldom is. Else it may be from any. With `has_other_block`, an argument may lead into any
  // allocation.
  void match(const run_file::Launch& a, const run_file::Launch& b, bool same_kernel,
             bool has_other_block, BufferMatches& found);

 private:
  const BufferPointer* counterpart(const BufferPointer& pointer, bool same_kernel) const;
  const BufferPointer* at_same_place(const BufferPointer& pointer) const;

  const types::TypedRun& a_;
  const types::TypedRun& b_;
  const AllocationPairing& pairing_;
  std::vector<BufferPointer> pointers_a_;
  std::vector<BufferPointer> pointers_b_;
  // By A's use: its index among the hashed, if it has one.
  struct Taken {
    bool is_taken = false;
    std::optional<size_t> match;
  };
  std::vector<Taken> taken_;
};

}  // namespace cudatap::diff
