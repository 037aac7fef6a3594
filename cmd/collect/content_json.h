// The records of --hash as their JSON objects.
#pragma once

#include "cmd/collect/json_line.h"
#include "cmd/records/contents.h"

namespace cudatap {

void write_json(JsonLine& line, const run::LaunchContents& contents);
void write_json(JsonLine& line, const run::Write& write);

}  // namespace cudatap
