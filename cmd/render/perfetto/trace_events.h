// A run in the Trace Event format, which Perfetto opens. docs/report.md lists its tracks and
// fields.
#pragma once

#include <span>

#include "cmd/render/output.h"
#include "cmd/types/typed_run.h"

namespace cudatap::render {

// The run has its timeline.
void write_trace_events(const types::TypedRun& typed,
                        std::span<const run_file::Launch* const> launches, Output& output);

}  // namespace cudatap::render
