// The calls before a launch that could have written what it loaded.
#pragma once

#include "cmd/findings/finding.h"
#include "cmd/nans/spread.h"

namespace cudatap::nans {

// The latest first. They end with the copy or the memset that covers the address, or else with the
// allocation. It goes back through the timeline as far as that.
std::vector<findings::Related> writers_before(const findings::Subject& subject,
                                              const Beginning& reader, run::Id allocation,
                                              uint64_t address);

}  // namespace cudatap::nans
