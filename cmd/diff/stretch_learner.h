// Learns where in run A launches come and go, other than as the trials of an autotuner.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cmd/diff/step_order.h"
#include "cmd/run_file/baseline.h"

namespace cudatap::diff {

class StretchLearner {
 public:
  explicit StretchLearner(const run_file::Run& run) : run_(run) {}

  // Takes in one comparison's launches that have no counterpart, but for the explained ones.
  void observe(StepOrders& orders, const std::function<bool(Step)>& is_explained);
  std::vector<run_file::Stretch> stretches() const;

 private:
  // The first and the last of A's launches. Both are kNoId for streams with no counterpart.
  using Range = std::pair<uint32_t, uint32_t>;
  struct Sightings {
    uint64_t paired = 0;
    uint64_t unpaired = 0;
    std::set<Range> missing;
    std::set<Range> extra;
  };

  void observe_stream(const StepOrder& order, Which which, const Lane& stream,
                      const std::function<bool(Step)>& is_explained);

  const run_file::Run& run_;
  // By the kernel's name.
  std::map<std::string, Sightings, std::less<>> kernels_;
};

}  // namespace cudatap::diff
