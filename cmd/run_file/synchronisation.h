// A run's events and waits. They are kept only in its timeline.
#pragma once

#include "cmd/records/sync.h"
#include "cmd/run_file/run.h"

namespace cudatap::run_file {

// Null if its fields fit its call. Its process has recorded `marks` events before it.
const char* flaw_in(const run::Sync& sync, uint64_t marks);

// For a run with a timeline. Throws Error for a record that does not fit.
void add_sync(Run& run, const run::Sync& sync);

}  // namespace cudatap::run_file
