// `replay --sweep`: one launch at each of the optimisation levels of ptxas.
#pragma once

#include "cmd/other_code/other_code.h"
#include "cmd/sweep/child_replay.h"
#include "common/base/hash.h"

namespace cudatap::sweep {

struct Level {
  // "-O2"
  std::string option;
  // Of the kernel's instructions. Empty if it did not compile.
  std::optional<Hash> code;
  ChildReport replay;
  // The options of the others that left the same memory to the bit, or had the same fault.
  std::vector<std::string> agrees_with;
};

struct Sweep {
  std::vector<Level> levels;
  // Different if any level is, and the same if all are.
  Verdict verdict = Verdict::unknown;
  // Fit for a terminal. The changes are those other than of the code.
  std::vector<std::string> changes;
  std::vector<std::string> notes;
};

// `code` must have its PTX. `options` are for ptxas. `replay_words` follow `cudatap replay`, and
// choose the launch. Throws Error if no level could be run, and Interrupted.
Sweep run_sweep(const other_code::Code& code, unsigned sm, const std::vector<std::string>& options,
                const std::vector<std::string>& replay_words);

}  // namespace cudatap::sweep
