// What a comparison lets pass.
#pragma once

#include <optional>
#include <string>

#include "cmd/diff/tolerance.h"
#include "cmd/run_file/run.h"

namespace cudatap::diff {

class IgnoreRules;
class Learner;
class StepObserver;

struct Options {
  // Nothing is ignored, and changed code alone makes the runs different.
  bool strict = false;
  Tolerance tolerance;
  // Null where there are none.
  const IgnoreRules* rules = nullptr;
  // Set while a baseline is made. It is told of each difference.
  Learner* learner = nullptr;
  // Null unless the result of each launch is wanted.
  StepObserver* observer = nullptr;
  // Only the processes of this rank are compared. A run's other processes are passed over.
  std::optional<std::string> rank;

  bool takes(const run::Process& process) const {
    return !rank || run_file::rank_of(process) == *rank;
  }
};

}  // namespace cudatap::diff
