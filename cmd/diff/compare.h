// Compares two runs.
#pragma once

#include "cmd/diff/comparison.h"
#include "cmd/diff/options.h"
#include "cmd/types/typed_run.h"

namespace cudatap::diff {

Comparison compare(const types::TypedRun& a, const types::TypedRun& b, const Options& options = {});

}  // namespace cudatap::diff
