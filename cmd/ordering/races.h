// The rule for memory that two streams use with nothing ordering them.
#pragma once

#include "cmd/findings/finding.h"
#include "cmd/ordering/constants.h"

namespace cudatap::ordering {

// `is_searched` is by process.
void find_races(const findings::Subject& subject, const Constants& constants,
                const std::vector<bool>& is_searched, findings::Findings& found);

}  // namespace cudatap::ordering
