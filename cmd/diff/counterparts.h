// Finds each launch's counterpart in the other run: matches processes, then their streams, then
// where need be a stream's threads or tasks, and aligns what matches.
#pragma once

#include <vector>

#include "cmd/diff/allocation_pairing.h"
#include "cmd/diff/lane_alignment.h"
#include "cmd/diff/side.h"

namespace cudatap::diff {

struct Counterparts {
  // In the order of their lowest launch number.
  std::vector<Step> steps;
  // How many of them were paired as the tasks of a work queue, whatever their order.
  uint64_t unordered = 0;
  // Launches that only prepare a capture, and have no step.
  uint64_t left_out = 0;
};

// `pairing` gains the fixed pairs.
Counterparts find_counterparts(const Side& a, const Side& b, AllocationPairing& pairing);

}  // namespace cudatap::diff
