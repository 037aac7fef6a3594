#include "cmd/diff/lane_matching.h"

#include <algorithm>
#include <list>
#include <map>
#include <unordered_map>

#include "cmd/diff/mix.h"

namespace cudatap::diff {
namespace {

// These keep matching linear for a program that makes a stream for every launch.
constexpr size_t kTwinsTried = 1024;
constexpr size_t kNeighboursTried = 32;
constexpr size_t kLaunchesSampled = 256;

// The same for lanes with the same launches, in any order.
uint64_t content_of(const Side& side, const Lane& lane) {
  uint64_t sum = 0;
  for (const uint32_t i : lane) sum += side.content_key(i);
  return sum;
}

// What tells apart lanes of the same content.
struct Habits {
  size_t lane = 0;
  uint64_t order = 0;
  // Which launches share buffers.
  uint64_t sharing = 0;
  // For each allocation, a key of its uses.
  std::map<Id, uint64_t> uses;
};

Habits habits_of(const Side& side, const std::vector<Lane>& lanes, size_t lane) {
  Habits habits{.lane = lane};
  for (const uint32_t i : lanes[lane]) {
    habits.order = mix(habits.order, side.content_key(i));
    for (const run_file::Pointer& pointer : side.launch(i).params().pointers) {
      habits.uses[pointer.allocation] += mix(side.content_key(i), pointer.at);
    }
  }
  for (const auto& entry : habits.uses) habits.sharing += mix(0, entry.second);
  return habits;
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
      if (id != kNoId) features.push_back(mix(0, id));
    }
  }
  std::sort(features.begin(), features.end());
  return features;
}

class Matcher {
 public:
  Matcher(const Side& side_a, const Side& side_b, std::vector<Lane>& a, std::vector<Lane>& b,
          const AllocationPairing& pairing, const MatchHandler& on_match)
      : side_a_(side_a), side_b_(side_b), a_(a), b_(b), pairing_(pairing), on_match_(on_match) {}

  void match_all() {
    if (a_.size() > 1 || b_.size() > 1) {
      match_equal();
      drop_matched();
      match_similar();
      drop_matched();
    }
    for (size_t i = 0; i < std::min(a_.size(), b_.size()); ++i) match(i, i);
    drop_matched();
  }

 private:
  // Lanes of the same content, in each run.
  struct Twins {
    std::vector<size_t> a;
    std::vector<size_t> b;
  };
  static constexpr int kFullAgreement = 7;

  void match(size_t i, size_t j) {
    on_match_(a_[i], b_[j]);
    a_[i] = Lane();
    b_[j] = Lane();
  }

  void drop_matched() {
    std::erase(a_, Lane());
    std::erase(b_, Lane());
  }

  void match_equal() {
    std::vector<Twins> sets;
    std::unordered_map<uint64_t, size_t> by_content;
    for (size_t i = 0; i < a_.size(); ++i) {
      const auto [entry, is_new] = by_content.try_emplace(content_of(side_a_, a_[i]), sets.size());
      (is_new ? sets.emplace_back() : sets[entry->second]).a.push_back(i);
    }
    for (size_t j = 0; j < b_.size(); ++j) {
      const auto entry = by_content.find(content_of(side_b_, b_[j]));
      if (entry != by_content.end()) sets[entry->second].b.push_back(j);
    }
    const auto is_sure = [](const Twins& twins) {
      return twins.a.size() == 1 && twins.b.size() == 1;
    };
    for (const Twins& twins : sets) {
      if (is_sure(twins)) match(twins.a[0], twins.b[0]);
    }
    for (const Twins& twins : sets) {
      if (!is_sure(twins) && !twins.b.empty()) match_twins(twins);
    }
  }

  bool buffers_agree(const Habits& a, const Habits& b) const {
    size_t paired = 0;
    for (const auto& [allocation, uses] : a.uses) {
      const Id partner = pairing_.partner_in_b(allocation);
      if (partner == kNoId) continue;
      const auto other = b.uses.find(partner);
      if (other == b.uses.end() || other->second != uses) return false;
      ++paired;
    }
    for (const auto& entry : b.uses) {
      if (pairing_.partner_in_a(entry.first) != kNoId) --paired;
    }
    return paired == 0;
  }

  int agreement(const Habits& a, const Habits& b) const {
    return (buffers_agree(a, b) ? 4 : 0) + (a.sharing == b.sharing ? 2 : 0) +
           (a.order == b.order ? 1 : 0);
  }

  void match_twins(const Twins& twins) {
    std::list<Habits> ours;
    std::list<Habits> others;
    for (const size_t i : twins.a) ours.push_back(habits_of(side_a_, a_, i));
    for (const size_t j : twins.b) others.push_back(habits_of(side_b_, b_, j));
    // A lane with no perfect partner must not take another's.
    for (const int least : {kFullAgreement, kFullAgreement - 1, 0}) {
      for (auto own = ours.begin(); own != ours.end();) {
        auto best = others.end();
        int most = least - 1;
        auto other = others.begin();
        for (size_t tried = 0;
             other != others.end() && tried < kTwinsTried && most < kFullAgreement;
             ++tried, ++other) {
          const int found = agreement(*own, *other);
          if (found > most) best = other;
          most = std::max(most, found);
        }
        if (best == others.end()) {
          ++own;
          continue;
        }
        match(own->lane, best->lane);
        others.erase(best);
        own = ours.erase(own);
      }
    }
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

  void match_similar() {
    if (a_.empty() || b_.empty()) return;
    std::vector<std::vector<uint64_t>> others;
    for (const Lane& lane : b_) {
      others.push_back(
          features_of(side_b_, lane, [this](Id id) { return pairing_.partner_in_a(id); }));
    }
    struct Candidate {
      float similarity;
      uint32_t a;
      uint32_t b;
    };
    std::vector<Candidate> candidates;
    const size_t reach =
        a_.size() * b_.size() <= kTwinsTried * kNeighboursTried ? b_.size() : kNeighboursTried / 2;
    for (uint32_t i = 0; i < a_.size(); ++i) {
      const std::vector<uint64_t> features = features_of(side_a_, a_[i], [this](Id id) {
        return pairing_.partner_in_b(id) == kNoId ? kNoId : id;
      });
      const size_t middle = i * b_.size() / a_.size();
      for (size_t j = middle - std::min(middle, reach); j < std::min(b_.size(), middle + reach);
           ++j) {
        const auto found = static_cast<float>(similarity(features, others[j]));
        if (found > 0) candidates.push_back({found, i, static_cast<uint32_t>(j)});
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
