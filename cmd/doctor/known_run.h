// What a recording of the known kernel must hold. All of it throws Error with the first thing that
// is wrong.
#pragma once

#include "cmd/run_file/run.h"

namespace cudatap::doctor {

// Both launches, with their sizes, arguments and constants. `out` is the address of their buffer.
void require_known_launches(const run_file::Run& run, uint64_t out);
// Of --timing and --verify, and the cubin that the driver compiled.
void require_cupti_results(const run_file::Run& run);
// Of --hash.
void require_hashes(const run_file::Run& run);

}  // namespace cudatap::doctor
