// Gets the process's own stack and libraries out of the way of a replay's addresses, by starting it
// again with another layout.
#pragma once

#include <span>

#include "cmd/replay_plan/address_ranges.h"

namespace cudatap::replay {

// With address randomisation off, as under a debugger, the driver will take the very addresses that
// it took in the recording. This does not return then, the first time.
void avoid_recorded_layout(std::span<const Range> wanted);

// It returns only when all layouts have been tried.
void start_again_elsewhere();

}  // namespace cudatap::replay
