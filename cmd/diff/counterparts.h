// Finds each launch's counterpart in the other run: matches processes, then their streams, then
// where need be a stream's threads, and aligns what matches.
#pragma once

#include <vector>

#include "cmd/diff/allocation_pairing.h"
#include "cmd/diff/lane_alignment.h"
#include "cmd/diff/side.h"

namespace cudatap::diff {

// The steps come in the order of their lowest launch number. `pairing` gains the fixed pairs.
std::vector<Step> find_counterparts(const Side& a, const Side& b, AllocationPairing& pairing);

}  // namespace cudatap::diff
