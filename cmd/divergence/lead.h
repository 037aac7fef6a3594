// A place where the builds part, in terms of their graphs, and the ways to find one. Each way
// gives the earliest of its sort that it can prove.
#pragma once

#include "cmd/divergence/slice.h"

namespace cudatap::divergence {

struct Lead {
  // What does not apply is kNone or empty.
  struct Half {
    // Where it happens in the thread, which orders leads; and where to point in the code.
    StepId step = kNone;
    std::optional<Place> place;
    ValueId value = kNone;
    std::optional<uint64_t> address;
    std::optional<uint64_t> count;
    std::optional<sass::SourceLine> then;
    std::vector<StepId> shown;
    // What it goes back to: a test's operand, or the terms of an address.
    std::vector<ValueId> behind;
  };

  Pair values() const { return {halves[kGood].value, halves[kBad].value}; }

  PartingKind kind = PartingKind::computation;
  Both<Half> halves;
  Work work = Work::none;
  bool is_start = true;
  // Why nothing more can be seen, where that is known.
  const char* limit = nullptr;
};

// Whether `a` comes first, in the longer thread where both have a step in it.
bool is_before(const Matching& matching, const Lead& a, const Lead& b);
void keep_earlier(const Matching& matching, std::optional<Lead> lead,
                  std::optional<Lead>& earliest);

// pairs.cpp: two values that differ, and that stand for the same thing by what they are made of.
std::vector<Pair> computed_pairs(const Matching& matching, const Both<Slice>& slices);
// For the operands of a loop's test, which are mostly small numbers.
std::optional<Pair> pair_behind_loop(const Matching& matching, const Both<Slice>& slices);

// descent.cpp: from two such values back, while one operand alone differs.
Lead descend(const Matching& matching, Pair pair);

// branches.cpp: one test that the builds answer differently.
std::optional<Lead> find_branch(const Matching& matching, const Both<Slice>& slices);

// accesses.cpp: other addresses, further elements, and values from other threads.
std::optional<Lead> find_access(const Matching& matching, const Both<Slice>& slices);
// For the store of one build, to an address that the other's thread does not write.
Lead explain_lone_store(const Matching& matching, Side side, const Touch& store, uint64_t address);
// For two values that were loaded or shuffled, and that stand for the same thing.
Lead explain_fetched(const Matching& matching, Pair pair);

}  // namespace cudatap::divergence
