// The launches whose results --hash does not see in full.
#pragma once

#include "cmd/bisect/report.h"

namespace cudatap::bisect {

// Those of the good build, before launch `end`, whose code is another in the bad one and can write
// where no argument points: to a __device__ variable, or through an address in a buffer.
std::vector<uint64_t> unhashed_launches(const Both<std::unique_ptr<Recording>>& runs,
                                        const diff::Comparison& comparison, uint64_t end);

}  // namespace cudatap::bisect
