// Pairs allocations by how they were made, where that leaves no doubt. Only such pairs can show
// that two buffers changed places: pairs made at first use would follow the swap.
#pragma once

#include <span>

#include "cmd/diff/allocation_pairing.h"
#include "cmd/diff/side.h"

namespace cudatap::diff {

// What one process allocated, in order, and what it launched.
struct ProcessHistory {
  const Side& side;
  std::span<const Id> allocations;
  const Lane& launches;
};

// Leaves out variables, which pair by name.
void fix_by_order(const ProcessHistory& a, const ProcessHistory& b, AllocationPairing& pairing);

}  // namespace cudatap::diff
