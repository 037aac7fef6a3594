// The folder in a recording through which what --capture has saved reaches the collector. It holds
// the blobs, and a file for each launch. It outlasts cudatap, so `collect` finds it there too.
#pragma once

#include "cmd/collect/run_in_progress.h"
#include "cmd/records/saved_launch.h"

namespace cudatap {

inline constexpr const char* kSavedFolder = "/saved";

// Replaces the launch's file in one step. `cubin` is zero if it has none. Throws Error.
void write_saved_log(const std::string& folder, const run::SavedLaunch& saved, const Hash& cubin);

// Call it once the launches are written.
void add_saved_records(RunInProgress& run, const std::string& folder, run::End& end);

}  // namespace cudatap
