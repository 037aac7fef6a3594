#include "cmd/diff/tunings.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "cmd/diff/mix.h"

namespace cudatap::diff {
namespace {

// How far apart two trials of a candidate may be, with equal launches in a row counted once. XLA
// checks each buffer after each trial, which takes about 20 launches.
constexpr size_t kTrialReach = 32;
constexpr size_t kMarkersTried = 8;
// With no marker. cuDNN's algorithms take up to six launches.
constexpr size_t kLongestTrial = 8;

uint64_t with_dimensions(uint64_t key, const run_file::Launch& launch) {
  for (size_t i = 0; i < 3; ++i) key = mix(key, uint64_t{launch.grid[i]} << 32 | launch.block[i]);
  return mix(key, launch.shared);
}

// Within one run.
uint64_t kind_key(const run_file::Launch& launch) {
  return with_dimensions(mix(launch.kernel, launch.stream), launch);
}

template <class Visit>
void for_each_address(const run_file::Launch& launch, Visit visit) {
  const run_file::Bank bank = launch.params();
  for (const run_file::Pointer& pointer : bank.pointers) {
    if (!pointer.unread) visit(bank.word_at(pointer.at));
  }
}

// Equal for launches of one kernel in one shape on the same memory. It takes addresses and not
// allocations, since each trial may allocate its result anew.
std::vector<uint64_t> rerun_keys(const Side& side, const Lane& lane) {
  std::vector<uint64_t> keys;
  keys.reserve(lane.size());
  for (const uint32_t i : lane) {
    uint64_t key = kind_key(side.launch(i));
    for_each_address(side.launch(i), [&key](uint64_t address) { key = mix(key, address); });
    keys.push_back(key);
  }
  return keys;
}

// Whether some variant is done with before another starts. In a loop, all keep coming back.
bool has_rivals(const Side& side, const Lane& lane, const std::vector<size_t>& trials) {
  std::unordered_map<uint64_t, size_t> last;
  size_t latest_start = 0;
  for (const size_t at : trials) {
    if (last.insert_or_assign(variant_key(side, lane[at]), at).second) latest_start = at;
  }
  return std::ranges::any_of(last, [&](const auto& entry) { return entry.second < latest_start; });
}

class MarkerSearch {
 public:
  MarkerSearch(const Side& side, const Lane& lane)
      : side_(side), lane_(lane), keys_(rerun_keys(side, lane)) {}

  std::vector<Tuning> run() && {
    link_bursts();
    std::vector<Tuning> found;
    size_t searched = 0;
    for (const std::vector<uint32_t>& rivals : markers()) {
      Tuning best = around(rivals.front(), searched);
      const size_t lowest = std::exchange(searched, std::max(searched, best.end));
      if (!has_rivals(side_, lane_, best.trials)) continue;
      // XLA's checks stand between the trials too, but several times. They explain fewer.
      for (const uint32_t marker : std::span(rivals).subspan(1)) {
        Tuning other = around(marker, lowest);
        if (other.trials.size() > best.trials.size()) best = std::move(other);
      }
      searched = std::max(searched, best.end);
      found.push_back(std::move(best));
    }
    return found;
  }

 private:
  // Equal launches in a row. Bursts of one key, each within reach of the one before, are a chain.
  struct Burst {
    uint32_t start;
    // The chain's first burst, and in that one, its last.
    uint32_t head;
    uint32_t tail;
  };
  // Of the chains that a chain stands between two bursts of.
  struct Candidates {
    uint32_t count = 0;
    uint32_t earliest_second = UINT32_MAX;
    uint32_t latest_head = 0;
  };
  using Counts = std::unordered_map<uint64_t, size_t>;

  void link_bursts() {
    std::vector<uint64_t> keys;
    for (uint32_t at = 0; at < keys_.size(); ++at) {
      if (at > 0 && keys_[at] == keys_[at - 1]) continue;
      const auto self = static_cast<uint32_t>(bursts_.size());
      const auto reach = keys.rbegin() + static_cast<ptrdiff_t>(std::min(keys.size(), kTrialReach));
      const auto earlier = std::find(keys.rbegin(), reach, keys_[at]);
      const uint32_t head = earlier == reach ? self : bursts_[keys.rend() - earlier - 1].head;
      bursts_.push_back({at, head, self});
      if (head != self && bursts_[head].tail == head) second_bursts_.push_back(self);
      bursts_[head].tail = self;
      keys.push_back(keys_[at]);
    }
  }

  // The heads of the chains that stand between the trials of one candidate and of a later one.
  // Those that overlap are a group, with the most candidates first.
  std::vector<std::vector<uint32_t>> markers() const {
    std::unordered_map<uint32_t, Candidates> between;
    for (const uint32_t second : second_bursts_) {
      const uint32_t head = bursts_[second].head;
      for (uint32_t k = head + 1; k < second; ++k) {
        const uint32_t other = bursts_[k].head;
        if (bursts_[other].tail == other) continue;
        Candidates& candidates = between[other];
        ++candidates.count;
        candidates.earliest_second = std::min(candidates.earliest_second, second);
        candidates.latest_head = std::max(candidates.latest_head, head);
      }
    }
    std::vector<uint32_t> heads;
    for (const auto& [head, candidates] : between) {
      if (candidates.earliest_second < candidates.latest_head) heads.push_back(head);
    }
    std::ranges::sort(heads);
    std::vector<std::vector<uint32_t>> groups;
    uint32_t reach = 0;
    for (const uint32_t head : heads) {
      if (groups.empty() || reach < head) groups.emplace_back();
      groups.back().push_back(head);
      reach = std::max(reach, bursts_[head].tail);
    }
    for (std::vector<uint32_t>& group : groups) {
      std::ranges::stable_sort(group, std::greater(),
                               [&](uint32_t head) { return between.at(head).count; });
      group.resize(std::min(group.size(), kMarkersTried));
    }
    return groups;
  }

  size_t end_of(size_t burst) const {
    return burst + 1 < bursts_.size() ? bursts_[burst + 1].start : keys_.size();
  }

  uint64_t kind_at(size_t at) const { return kind_key(side_.launch(lane_[at])); }

  Counts counts_between(uint32_t marker, uint32_t next) const {
    Counts counts;
    for (size_t at = end_of(marker); at < bursts_[next].start; ++at) ++counts[kind_at(at)];
    return counts;
  }

  // What follows the last marker as it did the two before. One of those rounds may have launches to
  // warm up, so the shorter counts.
  Counts last_round(uint32_t marker, const Counts& earlier, const Counts& last) const {
    Counts counts;
    for (size_t at = end_of(marker); at < keys_.size(); ++at) {
      const uint64_t kind = kind_at(at);
      if (!last.contains(kind)) break;
      const size_t most =
          std::min(last.at(kind), earlier.contains(kind) ? earlier.at(kind) : SIZE_MAX);
      if (counts[kind] == most) break;
      ++counts[kind];
    }
    return counts;
  }

  // A launch is a trial if it comes again after the next marker, or ends the round before.
  Tuning around(uint32_t head, size_t lowest) const {
    std::vector<uint32_t> marks;
    for (uint32_t k = head; k <= bursts_[head].tail; ++k) {
      if (bursts_[k].head == head && bursts_[k].start >= lowest) marks.push_back(k);
    }
    if (marks.size() < 2) return {};
    Tuning tuning{.marker = bursts_[marks[0]].start, .has_marker = true};
    Counts before;
    Counts here = counts_between(marks[0], marks[1]);
    size_t at = tuning.marker;
    while (at > lowest && here.contains(kind_at(at - 1))) --at;
    const auto ends_round = [&] {
      const auto left = before.find(kind_at(at));
      if (left == before.end() || left->second == 0) return false;
      --left->second;
      return true;
    };
    for (size_t m = 0; m < marks.size(); ++m) {
      for (; at < end_of(marks[m]); ++at) tuning.trials.push_back(at);
      if (m + 1 == marks.size()) break;
      const bool is_last = m + 2 == marks.size();
      Counts after = is_last ? last_round(marks.back(), before, here)
                             : counts_between(marks[m + 1], marks[m + 2]);
      for (; at < bursts_[marks[m + 1]].start; ++at) {
        if (after.contains(kind_at(at)) || ends_round()) tuning.trials.push_back(at);
      }
      before = std::exchange(here, std::move(after));
    }
    before = std::move(here);
    for (; at < keys_.size() && ends_round(); ++at) tuning.trials.push_back(at);
    tuning.end = at;
    tuning.begin = start_of_preparation(tuning, lowest);
    return tuning;
  }

  // What prepares the later candidates, as by filling their buffers, also comes before the first.
  size_t start_of_preparation(const Tuning& tuning, size_t lowest) const {
    std::unordered_set<Id> preparing;
    auto trial = tuning.trials.begin();
    for (size_t at = *trial; trial != tuning.trials.end(); ++at) {
      if (at == *trial) {
        ++trial;
      } else {
        preparing.insert(side_.launch(lane_[at]).kernel);
      }
    }
    size_t begin = tuning.trials.front();
    while (begin > lowest && preparing.contains(side_.launch(lane_[begin - 1]).kernel)) --begin;
    return begin;
  }

  const Side& side_;
  const Lane& lane_;
  std::vector<uint64_t> keys_;
  std::vector<Burst> bursts_;
  std::vector<uint32_t> second_bursts_;
};

// The same few launches, twice or more in a row.
struct Repeat {
  size_t start = 0;
  size_t period = 0;
  size_t end = 0;
};

std::optional<Repeat> repeat_at(std::span<const uint64_t> keys, size_t start) {
  for (size_t period = 1; period <= kLongestTrial && start + 2 * period <= keys.size(); ++period) {
    size_t end = start + period;
    while (end < keys.size() && keys[end] == keys[end - period]) ++end;
    if (end >= start + 2 * period) return Repeat{start, period, end - (end - start) % period};
  }
  return std::nullopt;
}

std::vector<uint64_t> addresses_of(const Side& side, const Lane& lane, Repeat repeat) {
  std::vector<uint64_t> addresses;
  for (size_t at = repeat.start; at < repeat.start + repeat.period; ++at) {
    for_each_address(side.launch(lane[at]), [&](uint64_t each) { addresses.push_back(each); });
  }
  std::ranges::sort(addresses);
  return addresses;
}

// `tried` has the sum of the variants' keys for each candidate.
bool has_any_of(const std::unordered_set<uint64_t>& tried, const Side& side,
                std::span<const uint32_t> launches) {
  for (size_t from = 0; from < launches.size(); ++from) {
    uint64_t key = 0;
    for (const uint32_t i : launches.subspan(from)) {
      if (tried.contains(key += variant_key(side, i))) return true;
    }
  }
  return false;
}

// Repeats that follow each other, each of other variants, with a buffer common to all. The winner
// ends the series by coming back.
std::vector<Repeat> series_from(const Side& side, const Lane& lane, std::span<const uint64_t> keys,
                                Repeat first) {
  std::vector<Repeat> series;
  std::unordered_set<uint64_t> tried;
  std::vector<uint64_t> common = addresses_of(side, lane, first);
  for (std::optional<Repeat> next = first; next; next = repeat_at(keys, next->end)) {
    const std::vector<uint64_t> own = addresses_of(side, lane, *next);
    std::erase_if(common, [&](uint64_t each) { return !std::ranges::binary_search(own, each); });
    const auto round = std::span(lane).subspan(next->start, next->period);
    if (common.empty() || has_any_of(tried, side, round)) break;
    uint64_t key = 0;
    for (const uint32_t i : round) key += variant_key(side, i);
    tried.insert(key);
    series.push_back(*next);
  }
  return series;
}

}  // namespace

uint64_t shape_key(const Side& side, uint32_t launch) {
  return with_dimensions(side.kernel_key(side.launch(launch)), side.launch(launch));
}

uint64_t variant_key(const Side& side, uint32_t launch) {
  return mix(shape_key(side, launch), key_of(side.code_of(launch)));
}

std::vector<Tuning> find_tunings_with_marker(const Side& side, const Lane& lane) {
  return MarkerSearch(side, lane).run();
}

std::vector<Tuning> find_tunings_without_marker(const Side& side, const Lane& lane) {
  const std::vector<uint64_t> keys = rerun_keys(side, lane);
  const auto kernel_of = [&](Repeat repeat) {
    return side.kernel_key(side.launch(lane[repeat.start]));
  };
  std::vector<Tuning> found;
  for (size_t at = 0; at < keys.size();) {
    const std::optional<Repeat> first = repeat_at(keys, at);
    if (!first) {
      ++at;
      continue;
    }
    // Two loops over one buffer are common enough, unless they run kernels of one name.
    const std::vector<Repeat> series = series_from(side, lane, keys, *first);
    if (series.size() < 2 || (series.size() == 2 && kernel_of(series[0]) != kernel_of(series[1]))) {
      at = first->end;
      continue;
    }
    Tuning& tuning =
        found.emplace_back(Tuning{.begin = at, .end = series.back().end, .marker = at});
    for (; at < tuning.end; ++at) tuning.trials.push_back(at);
  }
  return found;
}

std::vector<Tuning> find_tunings(const Side& side, const Lane& lane) {
  std::vector<Tuning> found = find_tunings_with_marker(side, lane);
  const auto marked = static_cast<ptrdiff_t>(found.size());
  for (Tuning& tuning : find_tunings_without_marker(side, lane)) {
    const auto next = std::partition_point(found.begin(), found.begin() + marked,
                                           [&](const Tuning& t) { return t.end <= tuning.begin; });
    if (next == found.begin() + marked || next->begin >= tuning.end) {
      found.push_back(std::move(tuning));
    }
  }
  std::ranges::sort(found, {}, &Tuning::begin);
  return found;
}

}  // namespace cudatap::diff
