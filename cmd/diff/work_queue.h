// Reads lanes that several threads feed as a work queue, whose tasks go to other threads in each
// run.
#pragma once

#include <vector>

#include "cmd/diff/allocation_pairing.h"
#include "cmd/diff/lane_alignment.h"

namespace cudatap::diff {

// Links the allocations that the launches of `a` and `b` use alike, whichever thread made them.
// Each lane is one thread's on one stream.
void link_by_tasks(const Side& side_a, const Side& side_b, std::vector<Lane> a, std::vector<Lane> b,
                   AllocationPairing& pairing);

struct WorkQueue {
  // The threads that are not among those that trade tasks. Their order counts.
  std::vector<Lane> steady_a;
  std::vector<Lane> steady_b;
  // The other threads' launches: those that both runs have, on the same buffers, and the rest.
  std::vector<Step> pairs;
  Lane rest_a;
  Lane rest_b;
};

// `a` and `b` have a lane for each thread.
WorkQueue read_work_queue(const Side& side_a, const Side& side_b, std::vector<Lane> a,
                          std::vector<Lane> b, const AllocationPairing& pairing);

}  // namespace cudatap::diff
