// The records of graphs as JSON.
#pragma once

#include "cmd/collect/record_json.h"
#include "cmd/records/graph.h"

namespace cudatap {

void write_json(JsonLine& line, const run::GraphLaunch& launch);

}  // namespace cudatap
