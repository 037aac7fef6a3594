// The records of faults and hangs as JSON.
#pragma once

#include "cmd/collect/json_line.h"
#include "cmd/records/faults.h"

namespace cudatap {

void write_json(JsonLine& line, const run::Fault& fault);
void write_json(JsonLine& line, const run::Progress& progress);
void write_json(JsonLine& line, const run::Timeout& timeout);
void write_json(JsonLine& line, const run::CoreDump& dump);

}  // namespace cudatap
