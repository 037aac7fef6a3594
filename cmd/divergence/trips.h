// Unrolling changes a loop's instructions and tests, but neither the elements that it visits nor
// the values that it computes. So trips are told by those.
#pragma once

#include "cmd/divergence/lead.h"

namespace cudatap::divergence {

// The decision that let `step` run, if it is the test of a loop. kNone otherwise.
DecisionId loop_test_of(const Matching& matching, Side side, StepId step);

// `steps` has the first step that only `side` makes, and the last one like it of the other build.
// The caller adds the counts.
Lead trips_at(const Matching& matching, Side side, const Both<StepId>& steps, DecisionId test);

// One build has nothing of its own on a line, on which the other goes on from their common value.
std::optional<Lead> find_longer_loop(const Matching& matching, const Both<Slice>& slices);

// Of two values that stand for the same thing, one is what a loop's last trip gives, and the other
// what an earlier trip of that loop gave. The other build may have no loop left.
std::optional<Lead> explain_early_value(const Matching& matching, Pair pair);

// One counts its way to the value in a loop. The other tests that loop's bound once, and picks a
// constant by the answer.
std::optional<Lead> explain_folded_loop(const Matching& matching, Pair pair);

}  // namespace cudatap::divergence
