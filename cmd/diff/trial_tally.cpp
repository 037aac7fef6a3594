#include "cmd/diff/trial_tally.h"

#include <algorithm>

#include "cmd/run_file/sites.h"
#include "cmd/wording/counts.h"

namespace cudatap::diff {

void TrialTally::add(Step step) {
  if (step.role == Role::ordinary || step.role >= Role::varying_trial) return;
  in_a_ += step.a != kNoId ? 1 : 0;
  in_b_ += step.b != kNoId ? 1 : 0;
  first_ = {std::min(first_.a, step.a), std::min(first_.b, step.b)};
}

void TrialTally::note_spare(Step step) {
  has_spare_ = true;
  is_unordered_ = is_unordered_ || step.role == Role::unordered_trial;
}

std::optional<Difference> TrialTally::difference(const Side& a, const Side& b) const {
  if (!has_spare_) return std::nullopt;
  Difference difference;
  if (first_.a != kNoId) difference.a = a.launch(first_.a).n;
  if (first_.b != kNoId) difference.b = b.launch(first_.b).n;
  const Side& side = first_.a != kNoId ? a : b;
  const run_file::Launch& launch = side.launch(first_.a != kNoId ? first_.a : first_.b);
  difference.kernel = side.typed().kernel_name(launch.kernel);
  difference.called_from = run_file::called_from(side.run(), launch.site);
  difference.changes.push_back({ChangeKind::repeats, "trials",
                                count_of(in_a_, "launch", "launches"),
                                count_of(in_b_, "launch", "launches"),
                                std::string("these look like an autotuner's, ") +
                                    (is_unordered_ ? "in another order" : "in other numbers")});
  return difference;
}

}  // namespace cudatap::diff
