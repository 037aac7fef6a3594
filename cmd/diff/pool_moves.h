// Tells a block that a memory pool handed out at another place from two inputs that were swapped.
//
// XLA's pool gives a buffer whichever block is free, and that depends on timing and on the tuner's
// choices. Nothing tells where its blocks start or end, so only the order of their uses is left.
#pragma once

#include <optional>
#include <vector>

#include "cmd/diff/mismatch.h"
#include "cmd/diff/step_order.h"

namespace cudatap::diff {

class PoolMoves {
 public:
  static bool uses_xla(const run_file::Run& run);

  explicit PoolMoves(StepOrders& orders);

  // The large allocations of that run which arguments point into at several aligned offsets.
  std::vector<Id> pools(Which which) const;
  // If the mismatch of a pair may be such a move, the pool's allocation in that run.
  std::optional<Id> pool_of(Which which, Step step, const Mismatch& mismatch) const;
  // Whether it is such a move, and the launches before or after it bear that out.
  bool is_evident(Step step, const Mismatch& mismatch) const;

 private:
  // A launch and a place in its parameters.
  struct Use {
    uint32_t launch = kNoId;
    uint32_t at = 0;
  };
  // The nearest uses of a pointer's address.
  struct Neighbours {
    Use before;
    Use after;
  };
  struct Uses {
    explicit Uses(const Side& of);
    const Neighbours& around(uint32_t launch, const run_file::Pointer& pointer) const;

    const Side& side;
    std::vector<bool> is_pool;
    // By launch, into `neighbours`, which has one for each of its pointers.
    std::vector<size_t> first;
    std::vector<Neighbours> neighbours;
  };

  bool correspond(Use in_a, Use in_b) const;
  bool have_one_source(Step step, const run_file::Pointer& a, const run_file::Pointer& b) const;
  bool is_swap(Step step, const run_file::Pointer& a, const run_file::Pointer& b) const;

  const StepOrder& order_;
  Uses a_;
  Uses b_;
};

}  // namespace cudatap::diff
