// One thread of each build, and the walk back within them.
#pragma once

#include "cmd/divergence/lead.h"

namespace cudatap::divergence {

// Latest first, as in a Story.
struct Trail {
  std::vector<Parting> partings;
  bool is_all_rounding = false;
  bool has_unverified_rounding = false;
  bool has_other_rounding = false;
  const char* limit = nullptr;
  // Where the last parting is `handed`: the two values.
  std::optional<Pair> handed;
};

// For two values that stand for the same thing, and differ. `users` are the steps that take them.
Trail trace_values(Both<const Graph*> graphs, Pair values, Both<StepId> users);

// For a store that only the thread of `side` makes.
Trail trace_lone_store(Both<const Graph*> graphs, Side side, const Touch& store, uint64_t address);

}  // namespace cudatap::divergence
