// A bad pointer as a finding.
#pragma once

#include "cmd/check/bad_pointer.h"

namespace cudatap::check {

// `memory` is as at the launch.
findings::Finding finding_of(const run_file::Run& run, const MemoryState& memory,
                             const BadPointer& bad);

}  // namespace cudatap::check
