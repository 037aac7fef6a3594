#include "cmd/collect/graph_json.h"

namespace cudatap {
namespace {

JsonLine& write_snapshot_fields(JsonLine& line, const run::Snapshot& snapshot) {
  const std::string& unknown = snapshot.constants_unknown;
  return line.field("constants", snapshot.constants)
      .field_if(!unknown.empty(), "constants_unknown", unknown);
}

}  // namespace

void write_json(JsonLine& line, const run::Capture& capture) {
  start_record(line, capture.began ? "capture_begin" : "capture_end");
  line.field("thread", capture.thread).field("stream", capture.stream);
  line.field("time", capture.time).field("site", capture.site).close('}');
}

void write_json(JsonLine& line, const run::KernelNode& node) {
  start_record(line, "kernel_node").field("id", node.id).field_if(node.captured, "captured", true);
  write_launch_fields(line, node.launch).close('}');
}

void write_json(JsonLine& line, const run::Graph& graph) {
  start_record(line, "graph").field("id", graph.id).key("nodes").open('[');
  for (const run::GraphNode& node : graph.nodes) {
    line.open('{').field("kind", name_of(node.kind));
    if (!node.after.empty()) line.list("after", node.after);
    line.close('}');
  }
  line.close(']').close('}');
}

void write_json(JsonLine& line, const run::GraphUpdate& update) {
  start_record(line, "graph_update").field("graph", update.graph).key("nodes").open('[');
  for (const run::NodeState& state : update.nodes) {
    line.open('{').field("node", state.node).field("kernel_node", state.kernel_node);
    line.field("snapshot", state.snapshot).field_if(state.disabled, "disabled", true);
    line.field_if(state.in_range, "in_range", true);
    line.field_if(state.constants_in_doubt, "constants_in_doubt", true).close('}');
  }
  line.close(']').close('}');
}

void write_json(JsonLine& line, const run::GraphLaunch& launch) {
  start_record(line, "graph_launch").field("thread", launch.thread).field("stream", launch.stream);
  line.field("time", launch.time).field("handle", Address{launch.handle});
  if (launch.graph) {
    line.field("graph", launch.graph).field("n", launch.n).field("launches", launch.launches);
  }
  line.field_if(launch.skipped != 0, "skipped", launch.skipped);
  line.field_if(launch.out_of_range, "out_of_range", true);
  line.field_if(launch.stepped, "stepped", true);
  if (!launch.snapshots.empty()) {
    line.key("snapshots").open('[');
    for (const run::Snapshot& snapshot : launch.snapshots) {
      write_snapshot_fields(line.open('{'), snapshot).close('}');
    }
    line.close(']');
  }
  end_with_result(line.field("site", launch.site), launch.result);
}

void write_json(JsonLine& line, const run::NodeConstants& constants) {
  start_record(line, "node_constants").field("launch", constants.launch);
  write_snapshot_fields(line, constants.snapshot).close('}');
}

}  // namespace cudatap
