// What a page can plot. page/plot.js reads it.
#pragma once

#include "cmd/render/html/shown_run.h"
#include "cmd/render/html/store.h"

namespace cudatap::render::html {

// Each piece is {launches, series}: positions, and a list of [label, whether it varies, piece].
struct Plots {
  // By kernel, across its launches.
  std::vector<Piece> arguments;
  // By module, across the launches that have its constants.
  std::vector<Piece> constants;
};

Plots add_plots(const ShownRun& shown, Store& store);

}  // namespace cudatap::render::html
