// Decides which process, stream or thread of run A is which of run B. Their ids depend on races, so
// only their launches can tell.
#pragma once

#include <functional>
#include <vector>

#include "cmd/diff/allocation_pairing.h"
#include "cmd/diff/side.h"

namespace cudatap::diff {

using MatchHandler = std::function<void(const Lane& a, const Lane& b)>;

// Calls `on_match` for each match, the surest first, and removes both lanes from their lists. One
// list ends up empty. Both come in the order of first use, which settles ties. What `on_match` adds
// to `pairing` helps to tell apart lanes that differ only in their buffers.
void match_lanes(const Side& side_a, const Side& side_b, std::vector<Lane>& a, std::vector<Lane>& b,
                 const AllocationPairing& pairing, const MatchHandler& on_match);

}  // namespace cudatap::diff
