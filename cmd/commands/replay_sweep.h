// `cudatap replay --sweep`
#pragma once

#include "cmd/commands/replay.h"

namespace cudatap {

// Returns 0 if every level is the same as recorded, 1 if one differs, and else `cannot_tell`.
int sweep_launch(const ReplayArguments& arguments, const replay::Subject& subject, int cannot_tell);

}  // namespace cudatap
