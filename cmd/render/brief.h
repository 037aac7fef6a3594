// A few words for a table's cell.
#pragma once

#include <string>

#include "cmd/types/typed_run.h"

namespace cudatap::render {

// "10, 15, @0+0x10, {24 bytes}", where @0 is allocation 0.
std::string brief_arguments(const types::TypedRun& typed, const run_file::Launch& launch);

// "0, NVIDIA H100 (sm_90)"
std::string brief_device(const run::Context& context);

// "12.3 us"
std::string brief_duration(uint64_t nanoseconds);
std::string brief_duration(const run::Timing& timing);

}  // namespace cudatap::render
