// What the buffers of a run held before and after its launches.
#pragma once

#include "cmd/run_file/run.h"

namespace cudatap::run_file {

// Call it once all records are read, and the launches sorted. Damage throws Error.
void finish_contents(Run& run);

}  // namespace cudatap::run_file
