// Compares what the buffers of two launches held, and follows a difference to later launches.
#pragma once

#include <optional>

#include "cmd/diff/comparison.h"
#include "cmd/diff/lane_alignment.h"
#include "cmd/diff/options.h"
#include "cmd/diff/value_comparer.h"

namespace cudatap::diff {

struct Descent {
  // All that differs in the launch came from an earlier difference.
  bool is_inherited = false;
  std::optional<Origin> origin;
};

// Call `compare` and then `settle` for each step, in order.
class ContentComparer {
 public:
  ContentComparer(const Side& a, const Side& b, const AllocationPairing& pairing,
                  const Options& options);

  // Adds mismatches of Subject::input and Subject::output.
  void compare(Step step, Findings& findings);
  // `findings` no longer has those that were excused. This may add one of Subject::code.
  Descent settle(Step step, Findings& findings);
  // For the step that was settled last.
  Change describe(Step step, const Mismatch& mismatch) const;
  // Adds its totals and notes, and what it did not see.
  void finish(Comparison& result);
};

}  // namespace cudatap::diff
