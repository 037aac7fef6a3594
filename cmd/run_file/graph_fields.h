// Reads the records of graphs. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/assembler.h"
#include "cmd/run_file/json_fields.h"

namespace cudatap::run_file {

inline void read(Fields& fields, run::GraphLaunch& out) {
  fields.required("thread", out.thread);
  fields.required("stream", out.stream);
  fields.required("time", out.time);
  fields.required("handle", out.handle);
  fields.required("result", out.result);
}

inline void add_graph_record(std::string_view type, Fields& fields, Assembler& assembler) {
  if (type == "graph_launch") assembler.add(read_as<run::GraphLaunch>(fields));
}

}  // namespace cudatap::run_file
