// Chooses the element to follow, and follows it.
#pragma once

#include "cmd/bisect/report.h"

namespace cudatap::bisect {

// It is the first that differs. But rounding touches most elements and a real error may touch few,
// so where the first is only rounded otherwise, those that are furthest off are followed too.
// What became of them goes into `notes`.
Followed follow_an_element(divergence::Evidence& evidence, std::span<const DifferingBuffer> buffers,
                           std::vector<std::string>& notes);

}  // namespace cudatap::bisect
