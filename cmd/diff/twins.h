// Matches lanes that have the same launches on the same buffers. Where several are alike any choice
// is right, but it pairs buffers, and so settles the other lanes that use them.
#pragma once

#include <functional>
#include <vector>

#include "cmd/diff/allocation_pairing.h"
#include "cmd/diff/side.h"

namespace cudatap::diff {

enum class Order : uint8_t { counts, ignored };

// Calls `on_match` with an index into each list: first for what has only one possible partner, then
// for what the latest match narrowed down. `on_match` may link allocations, and empty the two
// lanes.
void match_twins(const Side& side_a, const Side& side_b, const std::vector<Lane>& a,
                 const std::vector<Lane>& b, const AllocationPairing& pairing, Order order,
                 const std::function<void(size_t, size_t)>& on_match);

}  // namespace cudatap::diff
