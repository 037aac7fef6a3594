// The line with which `run` points to `check`.
#pragma once

#include "cmd/commands/run.h"

namespace cudatap {

// `name` is the run file, as the user would type it. It never throws.
void point_to_check(const Recorded& recorded, const std::string& name);

}  // namespace cudatap
