// `cudatap sass`
#pragma once

#include "cmd/chosen_kernel/kernel_choice.h"

namespace cudatap {

struct SassArguments {
  KernelChoice choice;
  bool json = false;
};

// Returns the exit code.
int sass_command(const SassArguments& arguments);

}  // namespace cudatap
