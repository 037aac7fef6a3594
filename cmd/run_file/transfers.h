// Keeps where copies and memsets went, for following the arrays in CuPy's pool.
#pragma once

#include "cmd/run_file/run.h"

namespace cudatap::run_file {

// These keep nothing of a process that is not Python, and only a single row of bytes.
void add_transfer(Run& run, const run::Copy& copy, uint64_t first_launch_after);
void add_transfer(Run& run, const run::Memset& memset, uint64_t first_launch_after);

}  // namespace cudatap::run_file
