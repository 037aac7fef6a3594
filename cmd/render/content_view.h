// What a launch's buffers held, as text and as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cmd/render/page.h"
#include "cmd/types/typed_run.h"

namespace cudatap::render {

void add_content_table(const types::TypedRun& typed, const run_file::Launch& launch, Page& page);
void add_content_json(const run_file::Run& run, const run_file::Launch& launch,
                      nlohmann::ordered_json& json);

}  // namespace cudatap::render
