// `run --capture`, beside the recording.
#pragma once

#include "cmd/commands/run.h"

namespace cudatap {

// With --capture, --launch-skip and --launch-count choose among the launches that it matches, and
// all are recorded. Throws Error for options that do not go with it.
run::Options with_capture_window(run::Options options);

std::unique_ptr<Attendant> capture_watch(const run::Options& options);

}  // namespace cudatap
