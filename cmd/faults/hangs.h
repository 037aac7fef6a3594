// What was unfinished when the program ended, or was ended.
#pragma once

#include "cmd/faults/unfinished.h"
#include "cmd/findings/finding.h"

namespace cudatap::faults {

// `periods` are by process, and begin after its last fault. `not_seen_to_end` is of all processes.
void find_hangs(const findings::Subject& subject, const std::vector<Period>& periods,
                std::span<const uint64_t> not_seen_to_end, findings::Findings& found);

}  // namespace cudatap::faults
