// `replay --set NAME=VALUE`: changes an argument or a __constant__ variable.
#pragma once

#include <string>
#include <vector>

#include "cmd/replay_plan/plan.h"
#include "cmd/types/typed_run.h"

namespace cudatap::assignments {

// `constants` go by their mangled names in the module's record. Says what changed, fit for a
// terminal: "cfg.dt 0.01 -> 0.1". Throws Error, and has then changed nothing.
std::string apply(const std::string& assignment, const types::TypedRun& typed,
                  const run_file::Launch& launch, ByteBuffer& params,
                  std::vector<replay::VariableValue>& constants);

}  // namespace cudatap::assignments
