// Tells a process's faults apart. After one it can reset the device, and have another.
#pragma once

#include "cmd/faults/unfinished.h"

namespace cudatap::faults {

struct Episode {
  run::Id process = 0;
  // The first call that told of it, and its core dump. One of them may be null.
  const run::Fault* report = nullptr;
  const run::CoreDump* dump = nullptr;
  // When the launches that it can be of were made.
  Period period;
  // The other contexts that it was reported in, and faults beyond the first few.
  uint64_t repeats = 0;
};

// By process, and then by time. The run has its timeline.
std::vector<Episode> episodes_of(const run_file::Run& run);

}  // namespace cudatap::faults
