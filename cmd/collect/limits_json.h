// The records that tell which launches and addresses are valid, as JSON.
#pragma once

#include "cmd/collect/json_line.h"
#include "cmd/records/host_memory.h"
#include "cmd/records/limits.h"

namespace cudatap {

void write_json(JsonLine& line, const run::Device& device);
void write_json(JsonLine& line, const run::LaunchLimits& limits);
void write_json(JsonLine& line, const run::Access& access);
void write_json(JsonLine& line, const run::HostRegion& region);
void write_json(JsonLine& line, const run::HostMemory& memory);

}  // namespace cudatap
