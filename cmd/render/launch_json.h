// A launch as JSON. Scripts rely on its fields: docs/show.md lists them.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "cmd/types/typed_run.h"

namespace cudatap::render {

// One line, with its line break.
std::string launch_json(const types::TypedRun& typed, const run_file::Launch& launch);
// Only its `arguments` and `constants`.
void add_values_json(const types::TypedRun& typed, const run_file::Launch& launch,
                     nlohmann::ordered_json& json);

}  // namespace cudatap::render
