// Sums up, as one difference, the trials of autotuners that two runs did not make alike.
#pragma once

#include <optional>

#include "cmd/diff/comparison.h"
#include "cmd/diff/lane_alignment.h"

namespace cudatap::diff {

class TrialTally {
 public:
  // For each step.
  void add(Step step);
  // For each trial that was set aside and has no excuse.
  void note_spare(Step step);
  // Empty if there was none.
  std::optional<Difference> difference(const Side& a, const Side& b) const;

 private:
  uint64_t in_a_ = 0;
  uint64_t in_b_ = 0;
  Step first_;
  bool has_spare_ = false;
  bool is_unordered_ = false;
};

}  // namespace cudatap::diff
