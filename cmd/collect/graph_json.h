// The records of graphs as JSON.
#pragma once

#include "cmd/collect/record_json.h"
#include "cmd/records/graph.h"

namespace cudatap {

void write_json(JsonLine& line, const run::Capture& capture);
void write_json(JsonLine& line, const run::KernelNode& node);
void write_json(JsonLine& line, const run::Graph& graph);
void write_json(JsonLine& line, const run::GraphUpdate& update);
void write_json(JsonLine& line, const run::GraphLaunch& launch);
void write_json(JsonLine& line, const run::NodeConstants& constants);

}  // namespace cudatap
