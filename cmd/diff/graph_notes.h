// What a comparison says of the two runs' graphs.
#pragma once

#include <span>

#include "cmd/diff/comparison.h"
#include "cmd/diff/lane_alignment.h"

namespace cudatap::diff {

void note_graphs(const Side& a, const Side& b, std::span<const Step> steps, Comparison& result);

}  // namespace cudatap::diff
