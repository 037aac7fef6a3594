// One launch in full, as text.
#pragma once

#include "cmd/render/page.h"
#include "cmd/types/typed_run.h"

namespace cudatap::render {

void add_launch(const types::TypedRun& typed, const run_file::Launch& launch, Page& page);

}  // namespace cudatap::render
