// What `run --nan` does beside the recording.
#pragma once

#include "cmd/commands/run.h"

namespace cudatap {

// Throws Error for options that cannot go with --nan, and where nvdisasm is missing.
void check_nan_options(const run::Options& options);

std::unique_ptr<Attendant> nan_watch();

}  // namespace cudatap
