// Lets pass what a baseline has seen vary, and what an ignore file names.
#pragma once

#include <memory>
#include <vector>

#include "cmd/diff/comparison.h"
#include "cmd/diff/lane_alignment.h"
#include "cmd/diff/options.h"
#include "cmd/diff/value_comparer.h"

namespace cudatap::diff {

class Excuses {
 public:
  Excuses(const Side& a, const Side& b, const Options& options);
  ~Excuses();

  // Call it first. `steps` must outlive the calls to `apply`.
  void prepare(const std::vector<Step>& steps);
  // Takes the excused mismatches out of `findings`, and counts them there. Call it for each step,
  // in order, also where nothing differs.
  void apply(Step step, Findings& findings);
  // Call it last, when `result` has its changes of code and of the ending. It adds one difference
  // for all the trials that `apply` took out without an excuse.
  void finish(Comparison& result);

 private:
  class Judge;

  const Side& a_;
  const Side& b_;
  const Options& options_;
  // Null where there is nothing to do.
  std::unique_ptr<Judge> judge_;
};

}  // namespace cudatap::diff
