// The launches that had not finished, and which of them a core dump shows on the GPU.
#pragma once

#include "cmd/run_file/faults.h"

namespace cudatap::faults {

using Launches = std::vector<const run_file::Launch*>;

struct StreamState {
  run::Id stream = 0;
  // Those that can have begun: the first that had not finished, or all nodes of its graph. Empty
  // where a filter has left that out.
  Launches first;
  // The number of the first, or one before it.
  uint64_t from = 0;
  Launches behind;
};

// Of the streams with unfinished work. Empty where the GPU's progress was not followed.
std::optional<std::vector<StreamState>> unfinished_in(const run_file::Run& run, run::Id process);

// All of them where `name` is empty.
Launches launches_of_kernel(const run_file::Run& run, const std::string& name, Launches launches);

// Those of `launches` that the grid can be.
Launches matches_of(const run_file::Run& run, const run::DumpedGrid& grid,
                    const Launches& launches);

}  // namespace cudatap::faults
