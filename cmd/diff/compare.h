// Compares two runs.
#pragma once

#include "cmd/diff/comparison.h"
#include "cmd/diff/options.h"
#include "cmd/types/typed_run.h"

namespace cudatap::diff {

Comparison compare(const types::TypedRun& a, const types::TypedRun& b, const Options& options = {});

// Compares the processes of one rank of `a` with those of one of `b`, which may be the same run.
Comparison compare_ranks(const types::TypedRun& a, const std::string& rank_a,
                         const types::TypedRun& b, const std::string& rank_b, Options options);

}  // namespace cudatap::diff
