// The file in a recording's folder through which what `--nan` saw reaches the collector.
#pragma once

#include "cmd/collect/run_in_progress.h"

namespace cudatap {

// Call it once the launches are written.
inline void add_nan_records(RunInProgress& /*run*/, const std::string& /*folder*/,
                            run::End& /*end*/) {}

}  // namespace cudatap
