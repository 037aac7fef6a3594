#include "cmd/diff/lane_alignment.h"

#include <algorithm>
#include <unordered_map>

#include "cmd/diff/alignment.h"
#include "cmd/diff/mix.h"
#include "cmd/diff/trial_alignment.h"
#include "cmd/run_file/baseline.h"
#include "cmd/run_file/both.h"

namespace cudatap::diff {
namespace {

// About a tenth of a second, shared among all lanes.
constexpr size_t kCellsForExactAlignment = size_t{32} << 20;

// How one lane uses an allocation.
struct Usage {
  Id allocation = kNoId;
  uint64_t size = 0;
  // One bit for each kernel and argument, by hash.
  uint64_t places = 0;
  uint64_t count = 0;
};

// In the order of first use. Leaves the labels of those allocations at 0.
std::vector<Usage> usages_in(const Side& side, const Lane& lane, std::vector<uint64_t>& labels) {
  std::vector<Usage> usages;
  std::unordered_map<Id, size_t> index;
  for (const uint32_t i : lane) {
    const run_file::Launch& launch = side.launch(i);
    for (const run_file::Pointer& pointer : launch.params().pointers) {
      if (pointer.unread) continue;
      const auto [entry, is_new] = index.try_emplace(pointer.allocation, usages.size());
      if (is_new) {
        usages.push_back({pointer.allocation, side.run().allocations[pointer.allocation].size});
        labels[pointer.allocation] = 0;
      }
      usages[entry->second].places |= uint64_t{1} << mix(side.kernel_key(launch), pointer.at) % 64;
      ++usages[entry->second].count;
    }
  }
  return usages;
}

std::vector<Token> tokens_of(const Side& side, const Lane& lane, std::span<const uint64_t> labels,
                             std::span<const Leniency> leniency) {
  std::vector<Token> tokens;
  tokens.reserve(lane.size());
  for (const uint32_t i : lane) {
    const Id kernel = side.launch(i).kernel;
    tokens.push_back(leniency.empty() ? side.token(i, labels)
                                      : side.token(i, labels, leniency[kernel].skipped));
  }
  return tokens;
}

}  // namespace

LaneAligner::LaneAligner(const Side& a, const Side& b, const AllocationPairing& pairing)
    : a_(a),
      b_(b),
      pairing_(pairing),
      labels_a_(a.run().allocations.size()),
      labels_b_(b.run().allocations.size()),
      leniency_a_(leniency_for(a, b)),
      leniency_b_(leniency_for(b, a)) {}

bool LaneAligner::have_same_content(const Lane& a, const Lane& b) const {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [this](uint32_t i, uint32_t j) {
    return a_.content_key(i) == b_.content_key(j);
  });
}

// The iterations of a loop may differ only in their buffers, which are paired only after alignment.
// So guess: where both lanes have equally many allocations of one description, the k-th used in one
// is the k-th used in the other. With unequal numbers a guess would be shifted, and mislead.
void LaneAligner::label_allocations(const Lane& a, const Lane& b) {
  const auto [in_a, in_b] = run_file::both(
      a.size(), [&] { return usages_in(a_, a, labels_a_); },
      [&] { return usages_in(b_, b, labels_b_); });
  for (const Usage& usage : in_a) {
    if (pairing_.is_fixed_in_a(usage.allocation))
      labels_a_[usage.allocation] = usage.allocation + 1;
  }
  for (const Usage& usage : in_b) {
    if (!pairing_.is_fixed_in_b(usage.allocation)) continue;
    labels_b_[usage.allocation] = pairing_.partner_in_a(usage.allocation) + 1;
  }
  using Description = uint64_t (*)(const Usage&);
  static constexpr Description kDescriptions[] = {
      [](const Usage& usage) { return mix(usage.size, usage.places); },
      [](const Usage& usage) { return mix(mix(usage.size, usage.places), usage.count); },
      [](const Usage& usage) { return usage.size; }};
  for (const Description describe : kDescriptions) {
    std::unordered_map<uint64_t, std::pair<std::vector<Id>, std::vector<Id>>> alike;
    for (const Usage& usage : in_a) {
      if (labels_a_[usage.allocation] == 0)
        alike[describe(usage)].first.push_back(usage.allocation);
    }
    for (const Usage& usage : in_b) {
      if (labels_b_[usage.allocation] == 0)
        alike[describe(usage)].second.push_back(usage.allocation);
    }
    for (const auto& entry : alike) {
      const auto& [of_a, of_b] = entry.second;
      for (size_t k = 0; of_a.size() == of_b.size() && k < of_a.size(); ++k) {
        labels_a_[of_a[k]] = labels_b_[of_b[k]] = of_a[k] + 1;
      }
    }
  }
}

void LaneAligner::take_out_ignored(Lane& a, Lane& b, std::vector<Step>& steps) const {
  const auto take_out = [&](const Side& side, const std::vector<Leniency>& leniency, Lane& lane) {
    if (leniency.empty()) return;
    std::erase_if(lane, [&](uint32_t i) {
      if (!leniency[side.launch(i).kernel].is_ignored) return false;
      steps.push_back(&lane == &a ? Step{i, kNoId, Role::ignored} : Step{kNoId, i, Role::ignored});
      return true;
    });
  };
  take_out(a_, leniency_a_, a);
  take_out(b_, leniency_b_, b);
}

// This also keeps swapped buffers in a loop from passing as a shift by one iteration.
bool LaneAligner::pair_if_same(const Lane& a, const Lane& b, std::vector<Step>& steps) const {
  if (!have_same_content(a, b)) return false;
  for (size_t i = 0; i < a.size(); ++i) steps.push_back({a[i], b[i]});
  return true;
}

void LaneAligner::take_out_varying_trials(Lane& a, Lane& b, std::vector<Step>& steps) const {
  const auto knows_trials = [](const Side& side) {
    const run_file::Baseline* baseline = side.baseline_in_force();
    return baseline != nullptr && !baseline->trials.empty();
  };
  if (a_.options().learner == nullptr && !knows_trials(a_) && !knows_trials(b_)) return;
  std::ranges::stable_sort(a, {}, [this](uint32_t i) { return a_.launch(i).stream; });
  std::ranges::stable_sort(b, {}, [this](uint32_t i) { return b_.launch(i).stream; });
  take_out_trials(a_, b_, a, b, Scope::process, steps);
  std::ranges::sort(a);
  std::ranges::sort(b);
}

void LaneAligner::align(const Lane& whole_a, const Lane& whole_b, std::vector<Step>& steps) {
  if (pair_if_same(whole_a, whole_b, steps)) return;
  Lane a = whole_a;
  Lane b = whole_b;
  take_out_trials(a_, b_, a, b, Scope::lane, steps);
  take_out_ignored(a, b, steps);
  if (pair_if_same(a, b, steps)) return;
  label_allocations(a, b);
  const size_t launches = a_.run().launches.size() + b_.run().launches.size();
  const auto [tokens_a, tokens_b] = run_file::both(
      a.size(), [&] { return tokens_of(a_, a, labels_a_, leniency_a_); },
      [&] { return tokens_of(b_, b, labels_b_, leniency_b_); });
  std::vector<Move> moves = diff::align(
      tokens_a, tokens_b, {a_.cut_short(), b_.cut_short(), kCellsForExactAlignment / launches});
  while (!moves.empty() && ((moves.back() == Move::only_a && b_.cut_short()) ||
                            (moves.back() == Move::only_b && a_.cut_short()))) {
    moves.pop_back();
  }
  auto next_a = a.begin();
  auto next_b = b.begin();
  for (const Move move : moves) {
    steps.push_back(
        {move == Move::only_b ? kNoId : *next_a++, move == Move::only_a ? kNoId : *next_b++});
  }
}

void put_lone_steps_in_place(std::vector<Step>& steps) {
  if (std::ranges::none_of(steps, &Step::is_set_aside)) return;
  std::vector<Step> only_a;
  std::vector<Step> only_b;
  std::vector<Step> pairs;
  for (const Step step : steps)
    (step.is_pair() ? pairs : step.a != kNoId ? only_a : only_b).push_back(step);
  std::ranges::sort(only_a, {}, &Step::a);
  std::ranges::sort(only_b, {}, &Step::b);
  steps.clear();
  auto next_a = only_a.begin();
  auto next_b = only_b.begin();
  const auto add_lone_before = [&](Step pair) {
    for (; next_a != only_a.end() && next_a->a < pair.a; ++next_a) steps.push_back(*next_a);
    for (; next_b != only_b.end() && next_b->b < pair.b; ++next_b) steps.push_back(*next_b);
  };
  for (const Step pair : pairs) {
    add_lone_before(pair);
    steps.push_back(pair);
  }
  add_lone_before({});
}

}  // namespace cudatap::diff
