// Tells where two runs differ only in which of its candidates an autotuner chose.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_set>

#include "cmd/diff/step_order.h"

namespace cudatap::diff {

class Choices {
 public:
  explicit Choices(StepOrders& orders);

  // The step pairs two candidates, or has a launch that only one of two candidates takes.
  bool differ_in(Step step);
  // Whether two hashes of a kernel's code are those of two candidates, and not of two builds.
  bool are_rivals(std::string_view kernel, const std::string& code, const std::string& other) const;

 private:
  // What a run tried, by the kernel's name.
  using Codes = std::map<std::string_view, std::set<std::string_view>>;

  // Returns their shapes.
  std::unordered_set<uint64_t> add_candidates(const Side& side, Codes& codes,
                                              std::vector<Lane>& streams);
  bool is_candidate(const Side& side, uint32_t launch) const;
  bool stands_for_candidate(Which which, uint32_t launch) const;
  bool belongs_to_paired_candidate(Which which, uint32_t launch) const;

  StepOrders& orders_;
  // What both runs tried, or one of them if the other found its choices in a cache.
  std::unordered_set<uint64_t> shapes_;
  // Two shapes that follow each other in a trial.
  std::unordered_set<uint64_t> links_;
  Codes codes_a_;
  Codes codes_b_;
  // With the launches that were set aside: one of a winner's may have passed for a trial.
  std::vector<Lane> streams_a_;
  std::vector<Lane> streams_b_;
};

}  // namespace cudatap::diff
