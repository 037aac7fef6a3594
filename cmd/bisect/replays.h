// One captured launch, run again with either build's code.
#pragma once

#include "cmd/bisect/children.h"
#include "cmd/bisect/replay_answer.h"
#include "cmd/chosen_kernel/chosen_kernel.h"

namespace cudatap::bisect {

struct Replays {
  // `captured` is the run of the good build that has the suspect. Throws Error without its cubins.
  Replays(const Recording& captured, const Recording& bad, const Suspect& suspect);

  // Throws Error if either is refused.
  Both<ReplayAnswer> compare(Children& children) const;

  Both<std::unique_ptr<ChosenKernel>> kernels;
  bool has_other_code = false;
  // "grid 4,1,1 in good and 3,1,1 in bad"
  std::vector<std::string> other_shape;
  // By build: the words of its `replay`.
  Both<std::vector<std::string>> commands;
};

}  // namespace cudatap::bisect
