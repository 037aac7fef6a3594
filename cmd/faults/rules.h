// The findings of faults and hangs.
#pragma once

#include "cmd/findings/finding.h"

namespace cudatap::faults {

// Returns the numbers of the launches that are known to have faulted.
std::vector<uint64_t> find(const findings::Subject& subject, findings::Findings& found);

}  // namespace cudatap::faults
