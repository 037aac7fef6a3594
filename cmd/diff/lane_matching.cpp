#include "cmd/diff/lane_matching.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "cmd/diff/mix.h"
#include "cmd/diff/twins.h"

namespace cudatap::diff {
namespace {

// These keep matching linear for a program that makes a stream for every launch.
constexpr size_t kPairsTried = 32 << 10;
constexpr size_t kNeighboursTried = 32;
constexpr size_t kLaunchesSampled = 256;

// The same for lanes with the same launches, in any order.
uint64_t content_of(const Side& side, const Lane& lane) {
  uint64_t sum = 0;
  for (const uint32_t i : lane) sum += side.content_key(i);
  return sum;
}

// Sorted keys of the launches at the start of a lane, of their parts, and of those of their buffers
// that have a partner, which `id_in_a` names alike for both runs.
std::vector<uint64_t> features_of(const Side& side, const Lane& lane,
                                  const std::function<Id(Id)>& id_in_a) {
  std::vector<uint64_t> features;
  for (size_t i = 0; i < std::min(lane.size(), kLaunchesSampled); ++i) {
    const Token token = side.token(lane[i], {});
    features.push_back(token.exact);
    for (int shift = 0; shift < 64; shift += 8) {
      features.push_back(mix(token.kernel, token.sketch & uint64_t{0xff} << shift) + shift);
    }
    for (const run_file::Pointer& pointer : side.launch(lane[i]).params().pointers) {
      const Id id = id_in_a(pointer.allocation);
      if (id != kNoId && !pointer.unread) features.push_back(mix(0, id));
    }
  }
  std::sort(features.begin(), features.end());
  return features;
}

std::vector<size_t> indices_of(const std::vector<Lane>& lanes) {
  std::vector<size_t> indices(lanes.size());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

class Matcher {
 public:
  Matcher(const Side& side_a, const Side& side_b, std::vector<Lane>& a, std::vector<Lane>& b,
          const AllocationPairing& pairing, const MatchHandler& on_match)
      : side_a_(side_a), side_b_(side_b), a_(a), b_(b), pairing_(pairing), on_match_(on_match) {}

  void match_all() {
    if (a_.size() > 1 || b_.size() > 1) {
      match_unique();
      for (const Order order : {Order::counts, Order::ignored}) {
        match_twins(side_a_, side_b_, a_, b_, pairing_, order,
                    [this](size_t i, size_t j) { match(i, j); });
        drop_matched();
      }
      match_similar(indices_of(a_), indices_of(b_));
      drop_matched();
    }
    for (size_t i = 0; i < std::min(a_.size(), b_.size()); ++i) match(i, i);
    drop_matched();
  }

 private:
  void match(size_t i, size_t j) {
    on_match_(a_[i], b_[j]);
    a_[i] = Lane();
    b_[j] = Lane();
  }

  void drop_matched() {
    std::erase(a_, Lane());
    std::erase(b_, Lane());
  }

  // Matches the lanes that have no twin, since the buffers that they pair tell the twins apart.
  void match_unique() {
    // Lanes of the same content, in each run.
    struct Alike {
      std::vector<size_t> a;
      std::vector<size_t> b;
    };
    std::vector<Alike> sets;
    std::unordered_map<uint64_t, size_t> by_content;
    const auto set_of = [&](const Side& side, const Lane& lane) -> Alike& {
      const auto [entry, is_new] = by_content.try_emplace(content_of(side, lane), sets.size());
      return is_new ? sets.emplace_back() : sets[entry->second];
    };
    for (size_t i = 0; i < a_.size(); ++i) set_of(side_a_, a_[i]).a.push_back(i);
    for (size_t j = 0; j < b_.size(); ++j) set_of(side_b_, b_[j]).b.push_back(j);
    std::vector<size_t> changed_a;
    std::vector<size_t> changed_b;
    bool a_twin_changed = false;
    for (const Alike& set : sets) {
      if (set.a.size() == 1 && set.b.size() == 1) {
        match(set.a[0], set.b[0]);
      } else if (set.a.empty() || set.b.empty()) {
        changed_a.insert(changed_a.end(), set.a.begin(), set.a.end());
        changed_b.insert(changed_b.end(), set.b.begin(), set.b.end());
      } else if (set.a.size() != set.b.size()) {
        a_twin_changed = true;
      }
    }
    // Which twin changed shows only once the others are matched.
    if (!a_twin_changed) match_similar(std::move(changed_a), std::move(changed_b));
    drop_matched();
  }

  // The share of features in common. What a lane lacks because it was cut short does not count.
  double similarity(const std::vector<uint64_t>& a, const std::vector<uint64_t>& b) const {
    size_t common = 0;
    for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end();) {
      const uint64_t least = std::min(*x, *y);
      if (*x == *y) ++common;
      if (*x == least) ++x;
      if (*y == least) ++y;
    }
    const bool cut = a.size() < b.size() ? side_a_.cut_short() : side_b_.cut_short();
    const size_t all = cut ? std::min(a.size(), b.size()) : a.size() + b.size() - common;
    return static_cast<double>(common) / static_cast<double>(all);
  }

  void match_similar(std::vector<size_t> a, std::vector<size_t> b) {
    if (a.empty() || b.empty()) return;
    std::sort(a.begin(), a.end());
    std::sort(b.begin(), b.end());
    std::vector<std::vector<uint64_t>> others;
    others.reserve(b.size());
    for (const size_t j : b) {
      others.push_back(
          features_of(side_b_, b_[j], [this](Id id) { return pairing_.partner_in_a(id); }));
    }
    struct Candidate {
      float similarity;
      uint32_t a;
      uint32_t b;
    };
    std::vector<Candidate> candidates;
    const size_t reach = a.size() * b.size() <= kPairsTried ? b.size() : kNeighboursTried / 2;
    for (size_t i = 0; i < a.size(); ++i) {
      const std::vector<uint64_t> features =
          features_of(side_a_, a_[a[i]], [this](Id id) { return pairing_.if_paired(id); });
      const size_t middle = i * b.size() / a.size();
      for (size_t j = middle - std::min(middle, reach); j < std::min(b.size(), middle + reach);
           ++j) {
        const auto found = static_cast<float>(similarity(features, others[j]));
        if (found > 0) {
          candidates.push_back({found, static_cast<uint32_t>(a[i]), static_cast<uint32_t>(b[j])});
        }
      }
    }
    std::stable_sort(
        candidates.begin(), candidates.end(),
        [](const Candidate& x, const Candidate& y) { return x.similarity > y.similarity; });
    for (const Candidate& candidate : candidates) {
      if (!a_[candidate.a].empty() && !b_[candidate.b].empty()) match(candidate.a, candidate.b);
    }
  }

  const Side& side_a_;
  const Side& side_b_;
  // A matched lane is emptied.
  std::vector<Lane>& a_;
  std::vector<Lane>& b_;
  const AllocationPairing& pairing_;
  const MatchHandler& on_match_;
};

}  // namespace

void match_lanes(const Side& side_a, const Side& side_b, std::vector<Lane>& a, std::vector<Lane>& b,
                 const AllocationPairing& pairing, const MatchHandler& on_match) {
  Matcher(side_a, side_b, a, b, pairing, on_match).match_all();
}

}  // namespace cudatap::diff
