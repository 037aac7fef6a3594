// Reads a graph through the driver's queries, however it was made.
#pragma once

#include <optional>
#include <vector>

#include "common/format/graph_records.h"
#include "interposer/graphs/node_origins.h"

namespace cudatap {

struct Node {
  NodeKind kind = NodeKind::unknown;
  // The earlier nodes that it waits for.
  std::vector<uint32_t> after;
  NodeWork work;
  bool enabled = true;

  // Null unless it is a kernel node.
  const KernelSetting* kernel() const {
    const auto* setting = std::get_if<KernelWork>(&work);
    return setting != nullptr ? setting->get() : nullptr;
  }
};

// A node as the driver lists it in its own graph, which is in the order of creation.
struct ListedNode {
  CUgraphNode handle = nullptr;
  // Into the same list, in the order of the edges.
  std::vector<uint32_t> dependencies;
  // Into GraphReading::nodes.
  uint32_t place = 0;
  // A child graph's nodes.
  std::vector<ListedNode> children;
};

struct GraphReading {
  // In an order in which they can run, and else in that of their creation. A child graph's nodes
  // come just before the child node, which waits for them.
  std::vector<Node> nodes;
  std::vector<ListedNode> listed;
  bool has_user_objects = false;
};

// Empty if the driver refuses a query.
std::optional<GraphReading> read_graph(const GraphDriver& driver, NodeOrigins& origins,
                                       CUgraph graph);

// For each node of `old`, the one of `update` that cuGraphExecUpdate takes its work from. Empty if
// the two do not match.
std::optional<std::vector<uint32_t>> pair_nodes(const std::vector<ListedNode>& old,
                                                const std::vector<ListedNode>& update);

}  // namespace cudatap
