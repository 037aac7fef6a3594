// What was unfinished when the program ended, or was ended.
#pragma once

#include "cmd/faults/unfinished.h"
#include "cmd/findings/finding.h"

namespace cudatap::faults {

// `periods` are by process, and begin after its last fault.
void find_hangs(const findings::Subject& subject, const std::vector<Period>& periods,
                findings::Findings& found);

}  // namespace cudatap::faults
