// What some values of one build go back to, as far as the other build does not have it too.
#pragma once

#include "cmd/divergence/matching.h"

namespace cudatap::divergence {

// The values that only this build has, and that `starts` were computed from. It ends at common
// values, so it holds no step in between whose differences have cancelled out. Sorted, no copies.
std::vector<ValueId> own_ancestors(const Matching& matching, Side side,
                                   std::span<const ValueId> starts);

// The same for all values, common or not.
std::vector<ValueId> all_ancestors(const Graph& graph, std::span<const ValueId> starts);

struct Slice {
  // `step` is the one that uses `starts`, or kNone.
  Slice(const Matching& matching, Side side, std::vector<ValueId> its_starts, StepId step);

  std::vector<ValueId> starts;
  std::vector<ValueId> own;
  // With those that had a say through a branch, a guard, a select or a carry. Both are sorted.
  std::vector<ValueId> own_and_deciding;
  std::vector<DecisionId> decisions;
};

// The instructions that set a predicate, through the logic that combines them.
std::vector<ValueId> tests_behind(const Graph& graph, ValueId predicate);

// In any order, and carries aside.
bool have_same_inputs(const Matching& matching, Pair pair);

// Without the predicates among them.
std::vector<ValueId> data_inputs(const Graph& graph, ValueId value);

}  // namespace cudatap::divergence
