#include "cmd/diff/learner.h"

#include <algorithm>
#include <utility>

namespace cudatap::diff {

Learner::Learner(const run_file::Run& run)
    : values_(run), stretches_(run), is_trial_(run.launches.size()), was_lacking_(is_trial_) {}

void Learner::begin_comparison(StepOrders& orders, Choices& choices) {
  stretches_.observe(orders, [&](Step step) { return choices.differ_in(step); });
}

void Learner::observe(const Side& a, const Side& b, Step step, const Mismatches& mismatches,
                      bool is_choice) {
  if (step.is_marker) {
    const Side& side = step.a != kNoId ? a : b;
    trials_[side.kernel_name_of(std::min(step.a, step.b))] |= step.role == Role::unordered_trial;
  }
  if (step.role != Role::ordinary && step.a != kNoId) is_trial_[step.a] = true;
  if (is_choice) choices_vary_ = true;
  if (is_choice || step.is_set_aside()) return;
  if (step.is_pair()) values_.observe(a, b, step, mismatches);
  if (step.a == kNoId) {
    ++extra_;
  } else if (step.b == kNoId || mismatches.has(Aspect::kernel)) {
    was_lacking_[step.a] = true;
  }
}

void Learner::end_comparison(const PoolMoves& moves) {
  // Where trials come in any order, so do their allocations. A few runs may not show what that
  // moves.
  if (std::ranges::any_of(trials_, [](const auto& entry) { return entry.second; })) {
    for (const Id pool : moves.pools(Which::a)) pools_.insert(pool);
  }
  values_.end_comparison();
  most_extra_ = std::max(most_extra_, std::exchange(extra_, 0));
  ++runs_;
}

run_file::Baseline Learner::baseline() const {
  run_file::Baseline learned{runs_, choices_vary_, values_.variations(), stretches_.stretches()};
  for (const auto& [marker, unordered] : trials_) learned.trials.push_back({marker, unordered});
  learned.pools.assign(pools_.begin(), pools_.end());
  return learned;
}

Lessons Learner::lessons() const {
  Lessons lessons{.extra = most_extra_};
  for (uint32_t i = 0; i < is_trial_.size(); ++i) {
    if (is_trial_[i]) {
      ++lessons.trials;
      continue;
    }
    const auto count_if = [i](bool holds, Lessons::Launches& launches) {
      if (holds && launches.count++ == 0) launches.first = i;
    };
    const auto is_value = [](const Place& place) {
      return place.what > Aspect::kernel && place.what < Aspect::code;
    };
    const auto is_result = [](const Place& place) { return place.what == Aspect::output; };
    count_if(values_.varied_in(i, is_value), lessons.values);
    count_if(values_.varied_in(i, is_result), lessons.results);
    count_if(values_.varied_mostly_in(i), lessons.blind);
    count_if(was_lacking_[i], lessons.lacking);
  }
  return lessons;
}

}  // namespace cudatap::diff
