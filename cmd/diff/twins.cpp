#include "cmd/diff/twins.h"

#include <algorithm>
#include <array>
#include <list>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>

#include "cmd/diff/mix.h"

namespace cudatap::diff {
namespace {

// Keeps matching linear for a program that makes a stream for every launch.
constexpr size_t kTwinsTried = 16;
constexpr size_t kA = 0;
constexpr size_t kB = 1;

class Twins {
 public:
  Twins(const AllocationPairing& pairing, Order order)
      : pairing_(pairing), order_(order), links_seen_(pairing.links().size()) {}

  void add(size_t run, const Side& side, const std::vector<Lane>& lanes) {
    std::vector<Member>& members = members_[run];
    members.resize(lanes.size());
    for (uint32_t i = 0; i < lanes.size(); ++i) {
      if (lanes[i].empty()) continue;
      members[i].thread = side.launch(lanes[i].front()).thread;
      members[i].length = static_cast<uint32_t>(lanes[i].size());
      enter(run, i, read_lane(run, side, lanes[i], i));
    }
    for (const auto& entry : users_[run]) {
      uint64_t all = 0;
      for (const User& user : entry.second) all += user.uses;
      for (const User& user : entry.second) members[user.lane].surroundings += mix(all, user.uses);
    }
  }

  void match_all(const std::function<void(size_t, size_t)>& on_match) {
    while (!queue_.empty()) {
      const auto [i, j] = choose(sets_.at(std::get<kKey>(*queue_.begin())));
      leave(kA, i);
      leave(kB, j);
      thread_in_b_.try_emplace(members_[kA][i].thread, members_[kB][j].thread);
      on_match(i, j);
      ++matches_;
      for (; links_seen_ < pairing_.links().size(); ++links_seen_) {
        const Id id = pairing_.links()[links_seen_];
        label(kA, id, id);
        label(kB, pairing_.partner_in_b(id), id);
      }
    }
  }

 private:
  struct Member {
    uint64_t key = 0;
    // What all the lanes do with this one's unpaired buffers.
    uint64_t surroundings = 0;
    Id thread = 0;
    uint32_t length = 0;
    // Empty once it is matched.
    std::optional<std::list<uint32_t>::iterator> place;
  };
  struct User {
    uint32_t lane;
    uint64_t uses;
  };
  // Whether there is a choice, how long ago it narrowed, how wide it is, the length of the lanes,
  // the first of them, and their key. The lowest goes first.
  using Rank = std::tuple<bool, int64_t, size_t, uint32_t, uint32_t, uint64_t>;
  static constexpr size_t kKey = 5;
  // The lanes of one key, in each run.
  struct Set {
    std::array<std::list<uint32_t>, 2> lanes;
    int64_t narrowed = 0;
    std::optional<std::set<Rank>::iterator> place;
  };

  // Returns the lane's key, which has a term for each allocation.
  uint64_t read_lane(size_t run, const Side& side, const Lane& lane, uint32_t index) {
    uint64_t key = 0;
    std::unordered_map<Id, uint64_t> uses;
    for (size_t k = 0; k < lane.size(); ++k) {
      const uint64_t content = mix(side.content_key(lane[k]), order_ == Order::counts ? k : 0);
      key += content;
      for (const run_file::Pointer& pointer : side.launch(lane[k]).params().pointers) {
        if (!pointer.unread) uses[pointer.allocation] += mix(content, pointer.at);
      }
    }
    for (const auto& [id, use] : uses) {
      const Id id_in_a = run == kA ? pairing_.if_paired(id) : pairing_.partner_in_a(id);
      key += mix(use, id_in_a);
      if (id_in_a == kNoId) users_[run][id].push_back({index, use});
    }
    return key;
  }

  void label(size_t run, Id allocation, Id id_in_a) {
    const auto users = users_[run].extract(allocation);
    if (users.empty()) return;
    for (const User& user : users.mapped()) {
      const Member& member = members_[run][user.lane];
      if (!member.place) continue;
      leave(run, user.lane);
      enter(run, user.lane, member.key - mix(user.uses, kNoId) + mix(user.uses, id_in_a));
    }
  }

  void enter(size_t run, uint32_t lane, uint64_t key) {
    Set& set = sets_[key];
    members_[run][lane].key = key;
    members_[run][lane].place = set.lanes[run].insert(set.lanes[run].end(), lane);
    set.narrowed = matches_;
    requeue(key, set);
  }

  void leave(size_t run, uint32_t lane) {
    Member& member = members_[run][lane];
    Set& set = sets_.at(member.key);
    if (member.place) set.lanes[run].erase(*member.place);
    member.place.reset();
    requeue(member.key, set);
    if (set.lanes[kA].empty() && set.lanes[kB].empty()) sets_.erase(member.key);
  }

  void requeue(uint64_t key, Set& set) {
    if (set.place) queue_.erase(*set.place);
    set.place.reset();
    if (set.lanes[kA].empty() || set.lanes[kB].empty()) return;
    const size_t width = std::max(set.lanes[kA].size(), set.lanes[kB].size());
    const uint32_t first = set.lanes[kA].front();
    // Among the certain, short lanes go first: long ones may be alike by the chance of a schedule.
    const int64_t age = width > 1 ? -set.narrowed : 0;
    set.place = queue_.emplace(width > 1, age, width, members_[kA][first].length, first, key).first;
  }

  std::pair<uint32_t, uint32_t> choose(const Set& set) const {
    constexpr int kSameSurroundings = 2;
    std::pair<uint32_t, uint32_t> best;
    int most = -1;
    auto i = set.lanes[kA].begin();
    for (size_t m = 0; m < kTwinsTried && i != set.lanes[kA].end() && most < kSameSurroundings;
         ++m, ++i) {
      const Member& own = members_[kA][*i];
      const auto thread = thread_in_b_.find(own.thread);
      auto j = set.lanes[kB].begin();
      for (size_t n = 0; n < kTwinsTried && j != set.lanes[kB].end(); ++n, ++j) {
        const Member& other = members_[kB][*j];
        const int score = (own.surroundings == other.surroundings ? kSameSurroundings : 0) +
                          (thread != thread_in_b_.end() && thread->second == other.thread ? 1 : 0);
        if (score > most) best = {*i, *j};
        most = std::max(most, score);
      }
    }
    return best;
  }

  const AllocationPairing& pairing_;
  Order order_;
  size_t links_seen_;
  int64_t matches_ = 0;
  std::array<std::vector<Member>, 2> members_;
  // By unpaired allocation.
  std::array<std::unordered_map<Id, std::vector<User>>, 2> users_;
  std::unordered_map<uint64_t, Set> sets_;
  std::set<Rank> queue_;
  std::unordered_map<Id, Id> thread_in_b_;
};

}  // namespace

void match_twins(const Side& side_a, const Side& side_b, const std::vector<Lane>& a,
                 const std::vector<Lane>& b, const AllocationPairing& pairing, Order order,
                 const std::function<void(size_t, size_t)>& on_match) {
  Twins twins(pairing, order);
  twins.add(kA, side_a, a);
  twins.add(kB, side_b, b);
  twins.match_all(on_match);
}

}  // namespace cudatap::diff
