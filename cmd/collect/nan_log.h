// The file in a recording's folder through which what `--nan` saw reaches the collector. It
// outlasts cudatap, so `collect` finds it there too.
#pragma once

#include "cmd/collect/run_in_progress.h"
#include "cmd/records/nan.h"

namespace cudatap {

// Replaces the file in one step. Throws Error.
void write_nan_log(const std::string& folder, const std::vector<run::Nan>& nans,
                   const run::NanCoverage& coverage);

// Call it once the launches are written.
void add_nan_records(RunInProgress& run, const std::string& folder, run::End& end);

}  // namespace cudatap
