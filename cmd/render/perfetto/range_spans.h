// When NVTX ranges were open. A run has no times for them, only the names that each call lay in.
#pragma once

#include <string_view>
#include <vector>

#include "cmd/run_file/run.h"

namespace cudatap::render {

// From the first to the last of a thread's calls in a row that lay in a range of one name.
struct RangeSpan {
  run::Id thread = 0;
  std::string_view name;
  uint64_t start = 0;
  uint64_t end = 0;
};

// Each comes before those inside it. The run has its timeline.
std::vector<RangeSpan> range_spans(const run_file::Run& run);

}  // namespace cudatap::render
