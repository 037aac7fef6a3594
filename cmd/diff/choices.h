// Tells where two runs differ only in which of its candidates an autotuner chose.
#pragma once

#include <string>
#include <unordered_set>

#include "cmd/diff/step_order.h"

namespace cudatap::diff {

class Choices {
 public:
  explicit Choices(StepOrders& orders);

  // The step pairs two candidates, or has a launch that only one of two candidates takes.
  bool differ_in(Step step);
  // Whether one run tried the code with both hashes. Else it is the build that changed.
  bool are_rivals(const std::string& code, const std::string& other) const;

 private:
  // Returns their shapes.
  std::unordered_set<uint64_t> add_candidates(const Side& side,
                                              std::unordered_set<std::string>& codes);
  bool is_candidate(const Side& side, uint32_t launch) const;
  bool belongs_to_paired_candidate(const StepOrder& order, uint32_t launch) const;

  StepOrders& orders_;
  // What both runs tried, or one of them if the other found its choices in a cache.
  std::unordered_set<uint64_t> shapes_;
  // Two shapes that follow each other in a trial.
  std::unordered_set<uint64_t> links_;
  std::unordered_set<std::string> codes_a_;
  std::unordered_set<std::string> codes_b_;
};

}  // namespace cudatap::diff
