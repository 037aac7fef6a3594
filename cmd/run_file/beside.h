// RUN.d, the folder beside a run file.
#pragma once

#include "cmd/run_file/run.h"

namespace cudatap::run_file {

// `path` is the run's, and may be a link, or have gained the suffix of a compressor. Throws Error
// for a pipe, and where RUN.d is a link that leads out of the run's own folder.
std::string folder_beside_run(const std::string& path);

// Throws Error unless it is there, and has its hash.
ByteBuffer read_kept_cubin(const Run& run, const std::string& path, const run::Module& module);

}  // namespace cudatap::run_file
