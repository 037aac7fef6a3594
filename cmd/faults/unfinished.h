// The launches that had not finished, and which of them a core dump shows on the GPU.
#pragma once

#include "cmd/run_file/faults.h"

namespace cudatap::faults {

using Launches = std::vector<const run_file::Launch*>;

// The launches that were made after the one time, and before the other.
struct Period {
  uint64_t after = 0;
  uint64_t before = UINT64_MAX;
  // The core dump is of its end. Else what was noted at the dump tells nothing of it.
  bool has_dump = true;

  bool has(const run_file::Launch& launch) const {
    return (after == 0 || launch.time > after) && launch.time <= before;
  }
};

struct StreamState {
  run::Id stream = 0;
  // Those that can have begun: the first that had not finished, or all nodes of its graph. Empty
  // where a filter has left that out.
  Launches first;
  // The number of the first, or one before it.
  uint64_t from = 0;
  Launches behind;
  // Its context or its process was gone.
  bool has_ended = false;
};

// Of the streams with unfinished work. Empty where the GPU's progress was not followed.
std::optional<std::vector<StreamState>> unfinished_in(const run_file::Run& run, run::Id process,
                                                      const Period& period = {});

// All of them where `name` is empty.
Launches launches_of_kernel(const run_file::Run& run, const std::string& name, Launches launches);

// Those of `launches` that the grid can be.
Launches matches_of(const run_file::Run& run, const run::DumpedGrid& grid,
                    const Launches& launches);

}  // namespace cudatap::faults
