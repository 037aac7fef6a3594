// What `run --nan` saw.
#pragma once

#include "cmd/records/nan.h"

namespace cudatap::run_file {

struct Nans {
  // Their launches need not be in the run, which may have been cut.
  std::vector<run::Nan> all;
  std::optional<run::NanCoverage> coverage;
};

}  // namespace cudatap::run_file
