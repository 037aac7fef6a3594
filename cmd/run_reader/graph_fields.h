// Reads the records of graphs. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/assembler.h"
#include "cmd/run_reader/json_fields.h"

namespace cudatap::run_file {

inline void read(Fields& fields, run::Capture& out) {
  fields.required("thread", out.thread);
  fields.required("stream", out.stream);
  fields.required("time", out.time);
  fields.optional("site", out.site);
}

inline void read(Fields& fields, run::GraphNode& out) {
  std::string_view kind;
  fields.required("kind", kind);
  // A later release may know more kinds.
  const auto known = std::ranges::find(kNames<NodeKind>, kind);
  if (known != kNames<NodeKind>.end()) {
    out.kind = static_cast<NodeKind>(known - kNames<NodeKind>.begin());
  }
  fields.optional("after", out.after);
}

inline void read(Fields& fields, run::Graph& out) {
  fields.required("id", out.id);
  fields.required("nodes", out.nodes);
}

inline void read(Fields& fields, run::NodeState& out) {
  fields.required("node", out.node);
  fields.optional("kernel_node", out.kernel_node);
  fields.optional("snapshot", out.snapshot);
  fields.optional("disabled", out.disabled);
  fields.optional("in_range", out.in_range);
  fields.optional("constants_in_doubt", out.constants_in_doubt);
}

inline void read(Fields& fields, run::GraphUpdate& out) {
  fields.required("graph", out.graph);
  fields.required("nodes", out.nodes);
}

inline void read(Fields& fields, run::Snapshot& out) {
  fields.optional("constants", out.constants);
  fields.optional("constants_unknown", out.constants_unknown);
}

inline void read(Fields& fields, run::GraphLaunch& out) {
  fields.required("thread", out.thread);
  fields.required("stream", out.stream);
  fields.required("time", out.time);
  fields.required("handle", out.handle);
  fields.required("result", out.result);
  fields.optional("site", out.site);
  if (!fields.optional("graph", out.graph)) return;
  fields.required("n", out.n);
  fields.required("launches", out.launches);
  fields.optional("skipped", out.skipped);
  fields.optional("out_of_range", out.out_of_range);
  fields.optional("stepped", out.stepped);
  fields.optional("snapshots", out.snapshots);
}

inline void read(Fields& fields, run::NodeConstants& out) {
  fields.required("launch", out.launch);
  read(fields, out.snapshot);
}

// All but `kernel_node`, which is read like a launch.
inline void add_graph_record(std::string_view type, Fields& fields, GraphAssembler& graphs) {
  if (type == "graph_launch") return graphs.add(read_as<run::GraphLaunch>(fields));
  if (type == "graph_update") return graphs.add(read_as<run::GraphUpdate>(fields));
  if (type == "graph") return graphs.add(read_as<run::Graph>(fields));
  if (type == "node_constants") return graphs.add(read_as<run::NodeConstants>(fields));
  if (type == "capture_begin") return graphs.add(read_as<run::Capture>(fields));
  if (type == "capture_end") return graphs.add(read_as(fields, run::Capture{.began = false}));
}

}  // namespace cudatap::run_file
