// Reads a run file, however it is laid out in lines and whatever the order of its keys.
#pragma once

#include <string>
#include <utility>

#include "cmd/run_file/run.h"

namespace cudatap::run_file {

enum class Detail : uint8_t { launches, timeline };

// `path` may name a pipe; "-" is standard input. Throws Error, naming the file and the cause.
Run read_run(const std::string& path, Detail detail = Detail::launches);

// Reads both at once.
std::pair<Run, Run> read_runs(const std::string& first, const std::string& second);

}  // namespace cudatap::run_file
