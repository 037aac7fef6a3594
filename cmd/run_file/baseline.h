// What a baseline has learned from its good runs.
#pragma once

#include "cmd/run_file/run.h"

namespace cudatap::run_file {

// Call it once all records are read, and the launches sorted. Damage throws Error.
void finish_baseline(Run& run);

}  // namespace cudatap::run_file
