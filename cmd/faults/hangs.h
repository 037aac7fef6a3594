// What was unfinished when a timeout or a signal ended the program.
#pragma once

#include "cmd/findings/finding.h"

namespace cudatap::faults {

// `faulted` are the processes whose launches stopped for a fault.
void find_hangs(const findings::Subject& subject, const std::vector<bool>& faulted,
                findings::Findings& found);

}  // namespace cudatap::faults
