// Chooses the memory to save at a fault, within --max-dump.
#pragma once

#include "cmd/run_file/run.h"
#include "common/format/crashes.h"

namespace cudatap {

struct PlannedRescue {
  crashes::RescuePlan totals{};
  std::vector<crashes::Stretch> stretches;
};

// The run has its timeline. What the running launches point to comes first. Of the rest, it leaves
// out what the core dump is going to have.
PlannedRescue plan_rescue(const run_file::Run& run, run::Id process, bool dumps_memory,
                          uint64_t room);

}  // namespace cudatap
