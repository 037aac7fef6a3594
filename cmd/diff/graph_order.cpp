#include "cmd/diff/graph_order.h"

#include <set>
#include <span>

#include "cmd/run_file/graphs.h"

namespace cudatap::diff {
namespace {

// These keep it linear for a graph with thousands of like branches, and for one of which a filter
// has left little.
constexpr size_t kLikeNodesTried = 64;
constexpr size_t kMostNodesForLaunch = 256;

// Hands out the launches of one replay in any order that the graph's edges allow.
class ReplaySchedule {
 public:
  ReplaySchedule(const Side& side, const run::Graph& graph, std::span<const uint32_t> launches)
      : side_(side),
        launch_at_(graph.nodes.size(), kNoId),
        waiting_(graph.nodes.size()),
        dependents_(graph.nodes.size()) {
    for (const uint32_t launch : launches) launch_at_[node_of(launch)] = launch;
    std::vector<uint32_t> roots;
    for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
      waiting_[i] = graph.nodes[i].after.size();
      for (const uint32_t earlier : graph.nodes[i].after) dependents_[earlier].push_back(i);
      if (waiting_[i] == 0) roots.push_back(i);
    }
    offer(std::move(roots));
  }

  // The first launch that can run and has this content, or better one that `agrees`. Or kNoId.
  uint32_t find(uint64_t content, const std::function<bool(uint32_t)>& agrees) const {
    uint32_t first = kNoId;
    auto like = by_content_.lower_bound({content, 0});
    for (size_t k = 0; k < kLikeNodesTried && like != by_content_.end() && like->first == content;
         ++k, ++like) {
      if (agrees(like->second)) return like->second;
      first = std::min(first, like->second);
    }
    return first;
  }
  uint32_t first() const { return *ready_.begin(); }
  bool is_done() const { return ready_.empty(); }

  void take(uint32_t launch) {
    ready_.erase(launch);
    by_content_.erase({side_.content_key(launch), launch});
    std::vector<uint32_t> released;
    release_dependents(node_of(launch), released);
    offer(std::move(released));
  }

 private:
  uint32_t node_of(uint32_t launch) const {
    return side_.run().graphs->nodes[side_.launch(launch).node].index;
  }

  void release_dependents(uint32_t node, std::vector<uint32_t>& released) {
    for (const uint32_t dependent : dependents_[node]) {
      if (--waiting_[dependent] == 0) released.push_back(dependent);
    }
  }

  // A node with no launch is done as soon as it can run.
  void offer(std::vector<uint32_t> nodes) {
    while (!nodes.empty()) {
      const uint32_t node = nodes.back();
      nodes.pop_back();
      if (const uint32_t launch = launch_at_[node]; launch != kNoId) {
        ready_.insert(launch);
        by_content_.emplace(side_.content_key(launch), launch);
      } else {
        release_dependents(node, nodes);
      }
    }
  }

  const Side& side_;
  // By node.
  std::vector<uint32_t> launch_at_;
  std::vector<size_t> waiting_;
  std::vector<std::vector<uint32_t>> dependents_;
  // The launches that can run.
  std::set<uint32_t> ready_;
  std::set<std::pair<uint64_t, uint32_t>> by_content_;
};

// How many launches from `start` on are of one replay. 0 if that one is no node.
size_t replay_length(const Side& side, const Lane& lane, size_t start) {
  const run_file::Run& run = side.run();
  const run_file::Launch& first = side.launch(lane[start]);
  if (first.node == kNoId) return 0;
  const run_file::Graphs::Replay* replay = &run_file::replay_of(run, first);
  size_t end = start + 1;
  for (; end < lane.size() && side.launch(lane[end]).node != kNoId; ++end) {
    const run_file::Graphs::Node& node = run.graphs->nodes[side.launch(lane[end]).node];
    const run_file::Graphs::Node& before = run.graphs->nodes[side.launch(lane[end - 1]).node];
    if (node.graph != before.graph || node.index <= before.index ||
        &run_file::replay_of(run, side.launch(lane[end])) != replay) {
      break;
    }
  }
  return end - start;
}

// Walks the guide in step with the lane. Where the two part, the longer one has the extra launch.
class GuidedOrder {
 public:
  GuidedOrder(const Side& side, const Lane& lane, const Side& other, const Lane& guide,
              const MayAgree& may_agree)
      : side_(side), lane_(lane), other_(other), guide_(guide), may_agree_(may_agree) {}

  Lane run() && {
    while (ordered_.size() < lane_.size()) {
      const size_t start = ordered_.size();
      const size_t length = replay_length(side_, lane_, start);
      const std::span<const uint32_t> launches =
          std::span(lane_).subspan(start, std::max<size_t>(length, 1));
      if (length > 1 && graph_of(launches[0]).nodes.size() <= length * kMostNodesForLaunch) {
        add_replay(launches);
      } else {
        for (const uint32_t launch : launches) add_in_place(launch);
      }
    }
    return std::move(ordered_);
  }

 private:
  // Below 0 where the lane has more launches left.
  int64_t surplus_of_guide() const {
    return static_cast<int64_t>(guide_.size() - next_) -
           static_cast<int64_t>(lane_.size() - ordered_.size());
  }

  // Returns what `match` gives for the guide's next launch, passing over extra ones, or kNoId.
  uint32_t follow_guide(const std::function<uint32_t(uint32_t)>& match) {
    const auto spare = static_cast<size_t>(
        std::clamp<int64_t>(surplus_of_guide(), 0, static_cast<int64_t>(kLikeNodesTried)));
    for (size_t k = 0; k <= spare && next_ + k < guide_.size(); ++k) {
      const uint32_t found = match(guide_[next_ + k]);
      if (found == kNoId) continue;
      next_ += k;
      return found;
    }
    return kNoId;
  }

  void add(uint32_t launch, bool is_matched) {
    if (is_matched || surplus_of_guide() >= 0) ++next_;
    ordered_.push_back(launch);
  }

  void add_in_place(uint32_t launch) {
    const uint32_t match = follow_guide([&](uint32_t guide) {
      return other_.content_key(guide) == side_.content_key(launch) ? launch : kNoId;
    });
    add(launch, match != kNoId);
  }

  const run::Graph& graph_of(uint32_t launch) const {
    const run_file::Graphs& graphs = *side_.run().graphs;
    return graphs.all[graphs.nodes[side_.launch(launch).node].graph];
  }

  void add_replay(std::span<const uint32_t> launches) {
    for (ReplaySchedule schedule(side_, graph_of(launches[0]), launches); !schedule.is_done();) {
      const uint32_t match = follow_guide([&](uint32_t guide) {
        return schedule.find(other_.content_key(guide),
                             [&](uint32_t own) { return may_agree_(own, guide); });
      });
      add(match != kNoId ? match : schedule.first(), match != kNoId);
      schedule.take(ordered_.back());
    }
  }

  const Side& side_;
  const Lane& lane_;
  const Side& other_;
  const Lane& guide_;
  const MayAgree& may_agree_;
  Lane ordered_;
  // In the guide.
  size_t next_ = 0;
};

bool has_branches(const run::Graph& graph) {
  for (uint32_t i = 1; i < graph.nodes.size(); ++i) {
    if (std::ranges::count(graph.nodes[i].after, i - 1) == 0) return true;
  }
  return false;
}

}  // namespace

std::optional<Lane> in_order_of(const Side& side, const Lane& lane, const Side& other,
                                const Lane& guide, const MayAgree& may_agree) {
  const auto is_node = [&](uint32_t launch) { return side.launch(launch).node != kNoId; };
  if (!side.run().graphs || std::ranges::none_of(lane, is_node) ||
      std::ranges::none_of(side.run().graphs->all, has_branches)) {
    return std::nullopt;
  }
  Lane ordered = GuidedOrder(side, lane, other, guide, may_agree).run();
  return ordered != lane ? std::optional(std::move(ordered)) : std::nullopt;
}

}  // namespace cudatap::diff
