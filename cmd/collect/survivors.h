// Finds the processes that still take part in a recording, whether or not they have used CUDA yet.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "cmd/collect/recording_folder.h"

namespace cudatap {

// Each as "NAME (pid N)". It leaves out the calling process.
std::vector<std::string> survivors(const RecordingFolder& folder);
std::vector<pid_t> surviving_pids(const RecordingFolder& folder);

}  // namespace cudatap
