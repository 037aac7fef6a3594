// Follows one executable graph through the program's changes, and writes what has changed.
#pragma once

#include <mutex>
#include <span>
#include <unordered_map>

#include "interposer/graphs/graph_reading.h"

namespace cudatap {

// What the launches of a graph share until it changes, so that they need not look at its nodes.
struct LaunchPlan {
  struct Bank {
    ConstantBank bank;
    // Banks keep their places, also when no node reads them any more.
    bool is_read = false;
    bool may_change = false;
  };

  // Its Graph record.
  uint32_t id = segment::kNone;
  // The enabled kernel nodes, those of them that --kernel selects, and those of these that are in
  // the range of --range by themselves.
  uint32_t kernels = 0;
  uint32_t selected = 0;
  uint32_t in_range = 0;
  // --capture matches one of the enabled ones.
  bool has_node_to_save = false;
  std::vector<Bank> banks;
  // By node, as the records have them.
  std::vector<segment::NodeState> states;
  GraphGap gap = GraphGap::none;
};

// Call its functions under its `mutex`, and those that change it once the driver has accepted the
// change. Where it cannot follow one, it has no nodes from then on, and that is a gap.
class Executable {
 public:
  explicit Executable(std::optional<GraphReading> reading);

  // Null for a node that it does not have.
  const Node* find(CUgraphNode handle);
  void set_work(CUgraphNode handle, NodeWork work);
  void set_enabled(CUgraphNode handle, bool enabled);
  void update(const std::optional<GraphReading>& from);
  void update_child(CUgraphNode handle, const std::optional<GraphReading>& from);

  // Writes the graph the first time, and then the nodes that have changed. The series' lock guards
  // `next_id`.
  const LaunchPlan& publish(Series& calls, uint32_t& next_id);

  std::span<const Node> nodes() const { return graph_.nodes; }
  const std::vector<ListedNode>& listed() const { return graph_.listed; }
  bool has_user_objects() const { return graph_.has_user_objects; }

  // The latest launch, which the next one has to wait for.
  struct LastLaunch {
    uint32_t stream = segment::kNone;
    // Only where graphs are run node by node: an event after it, and that event's context.
    CUevent event = nullptr;
    uint32_t context = segment::kNone;
  };
  LastLaunch last_launch;
  std::mutex mutex;

 private:
  void index(const std::vector<ListedNode>& listed);
  const ListedNode* listing_of(CUgraphNode handle);
  bool take_work(const std::vector<ListedNode>& own, const std::vector<ListedNode>& theirs,
                 const GraphReading& from);
  void take_work(const std::vector<ListedNode>& own, const std::optional<GraphReading>& from);
  void lose_track();
  void write_graph(Series& calls, uint32_t& next_id);
  std::vector<segment::NodeState> plan_nodes();
  void plan_constants(std::vector<segment::NodeState>& states);

  GraphReading graph_;
  std::unordered_map<CUgraphNode, const ListedNode*> by_handle_;
  bool is_followed_ = true;
  bool has_changed_ = true;
  LaunchPlan plan_;
};

}  // namespace cudatap
