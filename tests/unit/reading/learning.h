// Makes a baseline of one made-up program, and holds a further run against it.
#pragma once

#include <functional>
#include <string>

#include "comparing.h"

namespace cudatap::testing {

// Its second argument is the run's number. Runs 0 to 2 make the baseline.
using NumberedProgram = std::function<void(RunBuilder&, int)>;

class Learning {
 public:
  explicit Learning(NumberedProgram program);

  // The outline of the baseline against that run. It also checks the verdict with the two swapped.
  std::string against(int run, const diff::Options& options = {}) const;
  diff::Comparison comparison(int run, const diff::Options& options = {}) const;
  // Of two runs, with no baseline.
  std::string plain(int a, int b, const diff::Options& options = {}) const;

 private:
  run_file::Run record(int run) const;

  NumberedProgram program_;
  run_file::Run baseline_;
};

}  // namespace cudatap::testing
