// Turns a run file into a baseline.
#pragma once

#include <string>

#include "cmd/run_file/baseline.h"

namespace cudatap {

// `draft` is the file of `run`, as cudatap wrote it. It gains the records and takes the place of
// `output`, together with its cubins.
void write_baseline(const run_file::Run& run, const run_file::Baseline& baseline,
                    const std::string& draft, const std::string& output);

}  // namespace cudatap
