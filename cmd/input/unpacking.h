// The content of a gzip or a zstd file, with all of its members or frames.
#pragma once

#include "cmd/input/forms.h"
#include "cmd/input/source.h"

namespace cudatap::input {

std::unique_ptr<Source> unpacked(std::unique_ptr<Lookahead> packed, Compression compression);

}  // namespace cudatap::input
