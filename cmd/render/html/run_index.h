// What a page holds of a run from the start: its table, its timeline, and the way to all else.
// page/rows.js describes the fields.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cmd/render/html/shown_run.h"
#include "cmd/render/html/store.h"

namespace cudatap::render::html {

nlohmann::json run_index(const ShownRun& shown, Store& store);

}  // namespace cudatap::render::html
