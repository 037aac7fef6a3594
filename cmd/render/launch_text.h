// One launch in full, as text.
#pragma once

#include "cmd/render/page.h"
#include "cmd/types/typed_run.h"

namespace cudatap::render {

void add_launch(const types::TypedRun& typed, const run_file::Launch& launch, Page& page);

// Only its arguments and constants, and the allocations that they point to. `is_brief` cuts a
// long argument down to its start and its pointers.
void add_values(const types::TypedRun& typed, const run_file::Launch& launch, bool is_brief,
                Page& page);

}  // namespace cudatap::render
