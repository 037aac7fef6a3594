// Where a run's processes had host memory, and their stack canaries.
#pragma once

#include "cmd/run_file/run.h"

namespace cudatap::run_file {

// Call it once all records are read, and the launches sorted. Damage throws Error.
void finish_host_memory(Run& run);

}  // namespace cudatap::run_file
