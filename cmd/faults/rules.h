// The findings of faults and hangs.
#pragma once

#include "cmd/findings/finding.h"

namespace cudatap::faults {

// What the run shows of how its launches ended, by their numbers.
struct Endings {
  std::vector<uint64_t> faulted;
  // As ordering::not_seen_to_end.
  std::vector<uint64_t> unseen;
  // Also where no launch is known to be its cause.
  bool has_fault = false;
};

Endings find(const findings::Subject& subject, findings::Findings& found);

}  // namespace cudatap::faults
