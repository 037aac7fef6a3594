// Which launches nothing shows to have finished.
#pragma once

#include <vector>

#include "cmd/run_file/run.h"

namespace cudatap::ordering {

// The numbers, rising, of the launches that the driver accepted in `process` before `time`, and
// that no call which had succeeded by then shows to have finished. The run has its timeline.
// Where Process::syncs is false, only copies and frees show anything.
std::vector<uint64_t> in_flight(const run_file::Run& run, run::Id process, uint64_t time);

// The same for all processes at the run's end, and those that only their context's end was after,
// which tells nobody of a fault.
std::vector<uint64_t> not_seen_to_end(const run_file::Run& run);

}  // namespace cudatap::ordering
