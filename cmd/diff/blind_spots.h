// What a run did not see. A difference could hide there, so such a run is never "same".
#pragma once

#include <string>
#include <vector>

#include "cmd/run_file/run.h"

namespace cudatap::diff {

// One message for each cause, each starting with the run's path.
std::vector<std::string> blind_spots(const run_file::Run& run);

}  // namespace cudatap::diff
