// Chooses the launch at which two builds' code is to be compared, and says how to capture it.
#pragma once

#include "cmd/bisect/report.h"

namespace cudatap::bisect {

// The first group in which data or the calls themselves differ. Another kernel or grid that gives
// the same results does not count. Null if there is none.
const diff::Difference* first_that_matters(const diff::Comparison& comparison);

// Whether the launches got the same arguments and inputs, as far as those were compared.
bool differs_in_results_only(const diff::Difference& difference);

// The launch of the good build with that number, and that of the bad one which is the same
// launch of the same kernel. Throws Error if there is none.
Suspect suspect_at(const Both<std::unique_ptr<Recording>>& runs, uint64_t launch);
Suspect suspect_of(const Both<std::unique_ptr<Recording>>& runs,
                   const diff::Difference& difference);

// The options of `run` that capture these launches, which rise, and as few others as they can.
std::vector<std::string> capture_options(const Recording& recording,
                                         std::span<const uint64_t> launches);

}  // namespace cudatap::bisect
