// What `run --capture` saved.
#pragma once

#include "cmd/records/saved_launch.h"
#include "cmd/run_file/run.h"

namespace cudatap::run_file {

struct SavedLaunches {
  // By number. Their launches need not be in the run, which may have been cut.
  std::map<uint64_t, run::SavedLaunch> all;
};

// Damage throws Error.
void add_saved_launch(Run& run, run::SavedLaunch saved);

// Throws Error where the launch was not captured, with the reason or with those that were.
const run::SavedLaunch& saved_of(const Run& run, const Launch& launch);

}  // namespace cudatap::run_file
