// `cudatap baseline`
#pragma once

#include "cmd/commands/run.h"

namespace cudatap {

struct BaselineArguments {
  RunArguments run;
  uint64_t runs = 3;
};

// Returns the exit code.
int baseline_command(const BaselineArguments& arguments);

}  // namespace cudatap
