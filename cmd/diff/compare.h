// Compares two runs.
#pragma once

#include "cmd/diff/comparison.h"
#include "cmd/types/typed_run.h"

namespace cudatap::diff {

struct Options {
  // Changed code alone makes the runs different.
  bool strict = false;
};

Comparison compare(const types::TypedRun& a, const types::TypedRun& b, const Options& options = {});

}  // namespace cudatap::diff
