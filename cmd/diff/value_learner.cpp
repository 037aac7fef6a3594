#include "cmd/diff/value_learner.h"

#include <algorithm>
#include <utility>

namespace cudatap::diff {
namespace {

// A margin up to this costs the kernel's other launches next to nothing.
constexpr double kWidestMarginForKernel = 1e-2;
constexpr size_t kConstantSetsRemembered = 64;

// Whether what differed in `varied` of a kernel's `paired` launches is likely to do so in the rest.
// It is if some of them agreed in one comparison: then others have agreed in all by chance. A seed
// never agrees by chance, so a launch where it did has none.
bool reaches_all_launches(uint64_t varied, uint64_t fewest_in_one, uint64_t paired) {
  if (varied == paired) return paired > 1;
  return varied >= 4 && varied * 4 >= paired && (varied - fewest_in_one) * 10 >= varied;
}

}  // namespace

ValueLearner::ValueLearner(const run_file::Run& run)
    : run_(run), varied_(run.launches.size()), was_paired_(run.launches.size()) {
  intern({});
}

ValueLearner::SetId ValueLearner::intern(Places places) {
  normalise(places);
  const auto [entry, is_new] =
      ids_.try_emplace(std::move(places), static_cast<SetId>(sets_.size()));
  if (is_new) sets_.push_back(&entry->first);
  return entry->second;
}

ValueLearner::SetId ValueLearner::unite(SetId x, SetId y) {
  if (x == y || x == 0 || y == 0) return std::max(x, y);
  const auto [entry, is_new] = unions_.try_emplace({x, y});
  if (is_new) {
    Places both = *sets_[x];
    both.insert(both.end(), sets_[y]->begin(), sets_[y]->end());
    entry->second = intern(std::move(both));
  }
  return entry->second;
}

ValueLearner::SetId ValueLearner::set_of(const Side& a, const Side& b, Step step,
                                         std::span<const Mismatch> mismatches) {
  Places places;
  for (const Mismatch& mismatch : mismatches) {
    const Finding finding(a, b, Which::a, step, mismatch);
    const size_t first = places.size();
    add_places(finding, places);
    for (const Place& place : std::span(places).subspan(first)) {
      const bool is_rounding = place.within > 0 && place.within <= kWidestMarginForKernel;
      if (is_rounding || looks_stale(finding)) of_kernel_.emplace(a.launch(step.a).kernel, place);
    }
  }
  return intern(std::move(places));
}

ValueLearner::SetId ValueLearner::set_of_constants(const Side& a, const Side& b, Step step,
                                                   const Mismatches& constants) {
  if (constants.count() == 0) return 0;
  if (known_constants_.size() > kConstantSetsRemembered) known_constants_.clear();
  const auto [entry, is_new] = known_constants_.try_emplace(constants.own().data());
  if (is_new) entry->second = {constants, set_of(a, b, step, constants.own())};
  return entry->second.second;
}

void ValueLearner::observe(const Side& a, const Side& b, Step step, const Mismatches& mismatches) {
  const Id kernel = a.launch(step.a).kernel;
  const bool is_same_kernel = !mismatches.has(Aspect::kernel);
  if (is_same_kernel) was_paired_[step.a] = true;
  const std::string& code = a.code_of(step.a);
  const std::string& other_code = b.code_of(step.b);
  if (is_same_kernel && code != other_code && !code.empty() && !other_code.empty()) {
    of_kernel_.emplace(kernel, Place{Aspect::code});
  }
  if (mismatches.count() == 0) return;
  const Sets found{set_of(a, b, step, mismatches.own()),
                   set_of_constants(a, b, step, mismatches.constants())};
  // A kernel that gave other results for no reason may do so in any launch.
  const Places& own = *sets_[found.own];
  if (found.constants == 0 && own.front().what == Aspect::output) {
    for (const Place& place : own) of_kernel_.emplace(kernel, place);
  }
  ++tally_[{kernel, found.own}];
  ++tally_[{kernel, found.constants}];
  Sets& all = varied_[step.a];
  all = {unite(all.own, found.own), unite(all.constants, found.constants)};
}

void ValueLearner::end_comparison() {
  comparisons_.push_back(count_spots(std::exchange(tally_, {})));
  known_constants_.clear();
}

// Buffers are left out: what a launch is given depends on the launch.
std::map<ValueLearner::Spot, uint64_t> ValueLearner::count_spots(const Tally& tally) const {
  std::map<Spot, uint64_t> counts;
  for (const auto& [key, launches] : tally) {
    for (const Place& place : *sets_[key.second]) {
      if (place.what >= Aspect::input || place.what == Aspect::kernel || place.within > 0) continue;
      Spot spot(key.first, place);
      spot.second.size = std::min(place.size, 1U);
      do {
        counts[spot] += launches;
      } while (++spot.second.at < place.at + place.size);
    }
  }
  return counts;
}

std::map<Id, Places> ValueLearner::places_of_kernels() const {
  Tally overall;
  std::vector<uint64_t> paired(run_.kernels.size());
  for (size_t i = 0; i < varied_.size(); ++i) {
    if (!was_paired_[i]) continue;
    const Id kernel = run_.launches[i].kernel;
    ++paired[kernel];
    ++overall[{kernel, varied_[i].own}];
    ++overall[{kernel, varied_[i].constants}];
  }
  std::map<Id, Places> places;
  for (const auto& [kernel, place] : of_kernel_) places[kernel].push_back(place);
  for (const auto& [spot, varied] : count_spots(overall)) {
    uint64_t fewest = varied;
    for (const auto& counts : comparisons_) {
      // A comparison without any may have had randomisation off, or the same second on the clock.
      if (const auto count = counts.find(spot); count != counts.end()) {
        fewest = std::min(fewest, count->second);
      }
    }
    if (reaches_all_launches(varied, fewest, paired[spot.first])) {
      places[spot.first].push_back(spot.second);
    }
  }
  for (auto& entry : places) normalise(entry.second);
  return places;
}

std::vector<run_file::Variation> ValueLearner::variations() const {
  std::vector<run_file::Variation> all;
  const std::map<Id, Places> of_kernels = places_of_kernels();
  all.reserve(of_kernels.size());
  for (const auto& [kernel, places] : of_kernels)
    all.push_back({.kernel = kernel, .places = places});

  // By kernel and set: the variation with what the kernel's own does not say, or 0 for none.
  std::map<std::pair<Id, SetId>, size_t> rest_of;
  std::map<Places, size_t> by_places;
  const auto find_rest = [&](Id kernel, SetId set) -> size_t {
    Places rest = *sets_[set];
    if (const auto wide = of_kernels.find(kernel); wide != of_kernels.end()) {
      std::erase_if(rest, [&](const Place& place) { return includes(wide->second, place); });
    }
    if (rest.empty()) return 0;
    const auto [entry, is_new] = by_places.try_emplace(rest, all.size() + 1);
    if (is_new) all.push_back({.places = std::move(rest)});
    return entry->second;
  };
  for (size_t i = 0; i < varied_.size(); ++i) {
    const run_file::Launch& launch = run_.launches[i];
    for (const SetId set : {varied_[i].own, varied_[i].constants}) {
      if (set == 0) continue;
      const auto [entry, is_new] = rest_of.try_emplace({launch.kernel, set});
      if (is_new) entry->second = find_rest(launch.kernel, set);
      if (entry->second != 0) all[entry->second - 1].launches.push_back(launch.n);
    }
  }
  return all;
}

bool ValueLearner::varied_mostly_in(uint32_t launch) const {
  uint64_t bytes = 0;
  for (const Place& place : *sets_[varied_[launch].own])
    bytes += place.within == 0 ? place.size : 0;
  return 2 * bytes > run_.launches[launch].params_size;
}

bool ValueLearner::varied_in(uint32_t launch, bool (*counts)(const Place&)) const {
  // A launch's constants are all of one kind, and may be many.
  const Places& constants = *sets_[varied_[launch].constants];
  return std::ranges::any_of(*sets_[varied_[launch].own], counts) ||
         (!constants.empty() && counts(constants.front()));
}

}  // namespace cudatap::diff
