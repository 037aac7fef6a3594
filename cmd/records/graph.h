// The records of graphs and their launches. docs/graphs.md gives each field's meaning.
#pragma once

#include "cmd/records/records.h"
#include "common/format/graph_records.h"

namespace cudatap::run {

// A few bytes of a file stand for thousands of these, and each takes memory when the run is read.
inline constexpr uint64_t kMostNodeLaunches = 20'000'000;

// A `capture_begin` or a `capture_end` record.
struct Capture {
  bool began = true;
  Id thread = 0;
  Id stream = 0;
  uint64_t time = 0;
  std::optional<Id> site;
};

struct KernelNode {
  Id id = 0;
  bool captured = false;
  // With no number, result or constants.
  Launch launch;
};

struct GraphNode {
  NodeKind kind = NodeKind::unknown;
  std::vector<uint32_t> after;
};

struct Graph {
  Id id = 0;
  std::vector<GraphNode> nodes;
};

struct NodeState {
  uint32_t node = 0;
  std::optional<Id> kernel_node;
  std::optional<uint32_t> snapshot;
  bool disabled = false;
  bool in_range = false;
  bool constants_in_doubt = false;

  bool operator==(const NodeState&) const = default;
};

struct GraphUpdate {
  Id graph = 0;
  std::vector<NodeState> nodes;
};

// Both are empty where no node reads the bank.
struct Snapshot {
  std::optional<Id> constants;
  std::string constants_unknown;
};

struct GraphLaunch {
  Id thread = 0;
  Id stream = 0;
  uint64_t time = 0;
  uint64_t handle = 0;
  Result result;
  std::optional<Id> graph;
  uint64_t n = 0;
  uint32_t launches = 0;
  uint32_t skipped = 0;
  bool out_of_range = false;
  bool stepped = false;
  std::vector<Snapshot> snapshots;
  std::optional<Id> site;
};

struct NodeConstants {
  uint64_t launch = 0;
  Snapshot snapshot;
};

}  // namespace cudatap::run
