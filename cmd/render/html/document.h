// The page as one HTML file. Nothing that a program chose is in its markup: all is in the store.
#pragma once

#include <string>

#include "cmd/render/html/store.h"

namespace cudatap::render::html {

// `index` is the piece that page/main.js starts from.
std::string document(Store& store, Piece index);

}  // namespace cudatap::render::html
