// What a page shows of each launch. page/details.js reads it.
#pragma once

#include "cmd/render/html/shown_run.h"
#include "cmd/render/html/store.h"

namespace cudatap::render::html {

// For each of the launches a piece that lists its sheets: its facts, its arguments, its constants
// and its buffers, and then a CodeView.
std::vector<Piece> add_launch_views(const ShownRun& shown, Store& store);

}  // namespace cudatap::render::html
