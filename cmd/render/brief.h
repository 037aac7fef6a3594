// A few words for a table's cell.
#pragma once

#include <string>

#include "cmd/types/typed_run.h"

namespace cudatap::render {

// "10, 15, @0+0x10, {24 bytes}", where @0 is allocation 0.
std::string brief_arguments(const types::TypedRun& typed, const run_file::Launch& launch);

// "0, NVIDIA H100 (sm_90)"
std::string brief_device(const run::Context& context);

// "stream 2 (created)"
std::string stream_in_words(const run_file::Run& run, run::Id stream);

// "rank 3", or "process 1" where it has no rank.
std::string process_in_words(const run::Process& process);

// "12.3 us"
std::string brief_duration(uint64_t nanoseconds);
std::string brief_duration(const run::Timing& timing);

}  // namespace cudatap::render
