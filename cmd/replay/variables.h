// Gives the code of a replay the variables that the recorded code had.
#pragma once

#include "cmd/replay/planning.h"

namespace cudatap::replay {

// By their recorded names. Those that were not saved are left out.
std::vector<VariableValue> recorded_constants(const Plan& plan);

// Sets the plan's cubin and constants. Its kernel must be set. `is_other`: it is not the recorded
// cubin, so its variables may have other names. Throws Error.
void connect_variables(const ByteBuffer& cubin, bool is_other,
                       const std::vector<VariableValue>& constants, Planned& planned);

}  // namespace cudatap::replay
