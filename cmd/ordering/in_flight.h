// Which launches nothing shows to have finished.
#pragma once

#include <span>
#include <vector>

#include "cmd/run_file/run.h"

namespace cudatap::ordering {

struct Moment {
  run::Id process = 0;
  uint64_t time = 0;
};

// For each moment the numbers, rising, of the launches that the driver had accepted in its process,
// and that no call which had succeeded by then shows to have finished. It takes one pass over the
// run's timeline. Where Process::syncs is false, only copies and frees show anything.
std::vector<std::vector<uint64_t>> in_flight(const run_file::Run& run,
                                             std::span<const Moment> moments);

// The same for all processes at the run's end, and those that only their context's end was after,
// which tells nobody of a fault.
std::vector<uint64_t> not_seen_to_end(const run_file::Run& run);

}  // namespace cudatap::ordering
