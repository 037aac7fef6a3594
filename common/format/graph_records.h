// The segment records of graphs. A graph is written once, at its first launch; each launch is
// preceded by an update of the nodes that have changed, if any have.
#pragma once

#include "common/format/ring.h"
#include "common/format/segment.h"

namespace cudatap {

// In the order of CUgraphNodeType.
enum class NodeKind : uint8_t {
  kernel,
  copy,
  memset,
  host,
  child,
  empty,
  wait_event,
  record_event,
  signal_semaphores,
  wait_semaphores,
  allocation,
  free,
  memory_operations,
  conditional,
  unknown
};
template <>
inline constexpr auto kNames<NodeKind> = std::to_array<std::string_view>(
    {"kernel", "copy", "memset", "host", "child", "empty", "wait_event", "record_event",
     "signal_semaphores", "wait_semaphores", "allocation", "free", "memory_operations",
     "conditional", "unknown"});

// Why a graph launch may run kernels, or pass values, that the run does not show.
enum class GraphGap : uint8_t {
  none,
  conditional,
  device_launch,
  device_update,
  unknown_node,
  not_followed
};
template <>
inline constexpr auto kNames<GraphGap> = std::to_array<std::string_view>(
    {"none", "conditional", "device_launch", "device_update", "unknown_node", "not_followed"});

// Why a graph launch could not be run node by node.
enum class WhyWhole : uint8_t {
  none,
  gap,
  node_kind,
  host_copy,
  other_context,
  user_object,
  kernel,
  busy_stream
};
template <>
inline constexpr auto kNames<WhyWhole> =
    std::to_array<std::string_view>({"none", "gap", "node_kind", "host_copy", "other_context",
                                     "user_object", "kernel", "busy_stream"});

}  // namespace cudatap

namespace cudatap::segment {

// A stream capture has begun, or ended.
struct Capture {
  static constexpr Type kType = type_in(Type::first_of_graphs, 0);
  uint32_t thread;
  uint32_t stream;
  uint32_t ended;
};

// A call has given a kernel node its parameters. Tail: that of a Launch.
struct KernelNode {
  static constexpr Type kType = type_in(Type::first_of_graphs, 1);
  Launch launch;
  // Other than 0 for a captured launch that the driver rejected, which takes no id.
  int32_t result;
  uint32_t captured;
};

// An executable graph. Tail: for each node in the order of execution a GraphNode, and the index
// (uint32_t) of each node that it waits for.
struct Graph {
  static constexpr Type kType = type_in(Type::first_of_graphs, 2);
  uint32_t nodes;
};

struct GraphNode {
  NodeKind kind;
  uint32_t waits_for;
};

// Tail: each NodeState.
struct GraphUpdate {
  static constexpr Type kType = type_in(Type::first_of_graphs, 3);
  uint32_t graph;
  uint32_t nodes;
};

struct NodeState {
  uint32_t node = 0;
  // kNone where --kernel leaves it out.
  uint32_t kernel_node = kNone;
  // Which of a launch's snapshots has its constants, or kNone.
  uint32_t snapshot = kNone;
  bool disabled = false;
  // It is in the range of --range wherever the graph is launched.
  bool in_range = false;
  // The graph may change its constants before it runs.
  bool constants_in_doubt = false;

  bool operator==(const NodeState&) const = default;
};

struct BankSnapshot {
  ring::SlotAddress slot;
  SnapshotState state;
};

// Tail: each BankSnapshot.
struct GraphLaunch {
  static constexpr Type kType = Type::graph_launch;
  uint64_t handle;
  // That of its first enabled kernel node. The others follow.
  uint64_t number;
  uint32_t graph;  // Or kNone
  uint32_t thread;
  uint32_t stream;
  // Of the nodes that --kernel and --range select, those before the window and those in it.
  uint32_t skipped;
  uint32_t recorded;
  uint32_t snapshots;
  uint8_t out_of_range;
  uint8_t stepped;
  GraphGap gap;
  WhyWhole why_whole;
};

// In a graph that runs node by node, the constants of a node that had them in doubt.
struct NodeConstants {
  static constexpr Type kType = type_in(Type::first_of_graphs, 4);
  uint64_t launch;
  BankSnapshot snapshot;
};

}  // namespace cudatap::segment
