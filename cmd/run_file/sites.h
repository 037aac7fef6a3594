// A run's call sites: stacks and NVTX ranges.
#pragma once

#include <optional>
#include <string>

#include "cmd/run_file/run.h"

namespace cudatap::run_file {

// Returns kNoId for none, and throws Error for one that no earlier record defines.
Id checked_site(const Run& run, std::optional<Id> site);

// The line of the user's own code that made the call, as in "solver.cu:88". Empty if it is unknown.
std::string called_from(const Run& run, Id site);

}  // namespace cudatap::run_file
