#include "cmd/diff/learned.h"

#include <algorithm>

namespace cudatap::diff {

Learned::Learned(const Side& side, Which which) : side_(side), which_(which) {
  const run_file::Baseline& baseline = *side.run().baseline;
  for (const run_file::Variation& variation : baseline.variations) {
    if (variation.kernel) by_kernel_.emplace(*variation.kernel, &variation.places);
    for (const uint64_t n : variation.launches) by_launch_.emplace_back(n, &variation.places);
  }
  std::ranges::sort(by_launch_);
  for (const run_file::Stretch& stretch : baseline.stretches) {
    const Id stream = stretch.first ? side.run().find_launch(*stretch.first)->stream : kNoId;
    for (const std::string& kernel : stretch.kernels) {
      stretches_[{stream, kernel}].emplace_back(stretch.first.value_or(0),
                                                stretch.last.value_or(0));
    }
  }
  for (auto& entry : stretches_) {
    std::ranges::sort(entry.second);
    std::vector<Range> apart;
    for (const Range& range : entry.second) {
      if (apart.empty() || apart.back().second < range.first) apart.push_back(range);
      apart.back().second = std::max(apart.back().second, range.second);
    }
    entry.second = std::move(apart);
  }
}

void Learned::add_places_of(uint32_t launch, std::vector<const Places*>& lists) const {
  const run_file::Launch& own = side_.launch(launch);
  for (auto [entry, end] = by_kernel_.equal_range(own.kernel); entry != end; ++entry) {
    lists.push_back(entry->second);
  }
  auto entry = std::partition_point(by_launch_.begin(), by_launch_.end(),
                                    [&](const auto& each) { return each.first < own.n; });
  for (; entry != by_launch_.end() && entry->first == own.n; ++entry)
    lists.push_back(entry->second);
}

bool Learned::is_in_stretch(uint32_t launch, std::string_view kernel) const {
  if (launch == kNoId) return false;
  const run_file::Launch& own = side_.launch(launch);
  const auto ranges = stretches_.find({own.stream, kernel});
  if (ranges == stretches_.end()) return false;
  const auto range = std::ranges::lower_bound(ranges->second, own.n, {}, &Range::second);
  return range != ranges->second.end() && range->first <= own.n;
}

bool Learned::comes_and_goes(Step step, StepOrders& orders) {
  return !stretches_.empty() && is_in_any_stretch(step, orders) && !breaks_round(step, orders);
}

// Looks at the other run, beside the launch that it adds or where it lacks one.
bool Learned::breaks_round(Step step, StepOrders& orders) {
  // A graph and a stream have other neighbours.
  if (!side_.compares_streams()) return false;
  if (!rounds_) rounds_.emplace(orders.of(which_));
  const StepOrder& other = orders.of(other_than(which_));
  const auto is_broken_at = [&](uint32_t in_baseline, uint32_t launch, size_t back) {
    const size_t place = other.place_in_stream(launch);
    return place >= back && rounds_->is_broken_at(side_.launch(in_baseline).stream, other.side(),
                                                  other.stream_of(launch), place - back);
  };
  if (const uint32_t lacking = launch_in(which_, step); lacking != kNoId) {
    const uint32_t before = orders.of(which_).counterparts_around(lacking).first;
    return before != kNoId && is_broken_at(lacking, before, 0);
  }
  const uint32_t added = launch_in(other_than(which_), step);
  const auto [before, after] = other.counterparts_around(added);
  const uint32_t beside = std::min(before, after);
  return beside != kNoId && (is_broken_at(beside, added, 0) || is_broken_at(beside, added, 1));
}

bool Learned::is_in_any_stretch(Step step, StepOrders& orders) const {
  const Which which = step.a != kNoId ? Which::a : Which::b;
  const Side& side = orders.side(which);
  const uint32_t launch = launch_in(which, step);
  const std::string_view kernel = side.kernel_name_of(launch);
  if (which == which_) return is_in_stretch(launch, kernel);
  const auto [before, after] = orders.of(which).counterparts_around(launch);
  if (before == kNoId && after == kNoId) return stretches_.contains({kNoId, kernel});
  return is_in_stretch(before, kernel) || is_in_stretch(after, kernel);
}

}  // namespace cudatap::diff
