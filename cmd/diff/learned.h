// Looks up what the baseline among two runs has learned.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "cmd/diff/loop_rounds.h"
#include "cmd/diff/places.h"

namespace cudatap::diff {

class Learned {
 public:
  // `side` has a baseline, and is the run `which`.
  Learned(const Side& side, Which which);

  Which which() const { return which_; }
  // Appends the places that hold for a launch of the baseline.
  void add_places_of(uint32_t launch, std::vector<const Places*>& lists) const;
  // Whether the launch of a step that is no pair may be there or not.
  bool comes_and_goes(Step step, StepOrders& orders);

 private:
  // The first and the last number.
  using Range = std::pair<uint64_t, uint64_t>;

  bool is_in_stretch(uint32_t launch, std::string_view kernel) const;
  bool is_in_any_stretch(Step step, StepOrders& orders) const;
  bool breaks_round(Step step, StepOrders& orders);

  const Side& side_;
  Which which_;
  std::multimap<Id, const Places*> by_kernel_;
  // Sorted by the launch's number.
  std::vector<std::pair<uint64_t, const Places*>> by_launch_;
  // By stream, or kNoId for those with no counterpart, and by kernel. Sorted, and apart.
  std::map<std::pair<Id, std::string_view>, std::vector<Range>> stretches_;
  // Made at the first need.
  std::optional<LoopRounds> rounds_;
};

}  // namespace cudatap::diff
