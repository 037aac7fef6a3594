// Chooses one launch or one kernel of a run.
#pragma once

#include "cmd/chosen_kernel/kernel_choice.h"
#include "cmd/run_file/run.h"

namespace cudatap {

struct KernelInRun {
  run::Id kernel = 0;
  const run_file::Launch* launch = nullptr;  // Null for the static part alone
};

// Throws Error, which says what there is to choose from.
KernelInRun choose_in_run(const run_file::Run& run, const KernelChoice& choice);

}  // namespace cudatap
