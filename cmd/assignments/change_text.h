// Says what an assignment changed.
#pragma once

#include "cmd/assignments/place.h"

namespace cudatap::assignments {

// "cfg.dt 0.01 -> 0.1", or for an aggregate each part that changed. The bytes are the variable's.
std::string describe_change(const run_file::Run& run, const run_file::Launch& launch,
                            const Place& place, const types::Field& written, Bytes before,
                            Bytes after);

}  // namespace cudatap::assignments
