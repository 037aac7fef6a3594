// Compares two runs.
#pragma once

#include "cmd/diff/comparison.h"
#include "cmd/diff/tolerance.h"
#include "cmd/types/typed_run.h"

namespace cudatap::diff {

struct Options {
  // Changed code alone makes the runs different, and there is no tolerance.
  bool strict = false;
  Tolerance tolerance;
};

Comparison compare(const types::TypedRun& a, const types::TypedRun& b, const Options& options = {});

}  // namespace cudatap::diff
