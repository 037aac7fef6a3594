// The result for each launch, which a Comparison only counts and groups.
#pragma once

#include "cmd/diff/comparison.h"
#include "cmd/run_file/run.h"

namespace cudatap::diff {

struct StepResult {
  // One is null where the other has no counterpart.
  const run_file::Launch* a = nullptr;
  const run_file::Launch* b = nullptr;
  // With this launch's own values. Empty where nothing counts, or all is inherited.
  std::optional<Difference> difference;
  bool is_inherited = false;
  bool has_ignored = false;
};

class StepObserver {
 public:
  virtual ~StepObserver() = default;
  // In the order of the comparison. A launch that is not compared has no step.
  virtual void observe(const StepResult& step) = 0;
};

}  // namespace cudatap::diff
