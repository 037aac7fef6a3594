// Which of the driver's limits a launch's configuration breaks.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cmd/run_file/limits.h"

namespace cudatap::check {

struct BrokenLimit {
  // For scripts, as in "grid.y".
  std::string_view name;
  int64_t value = 0;
  // What the value had to stay within, be a multiple of, or equal.
  int64_t allowed = 0;
  std::string text;
  std::string next_step;
};

// A limit that is unknown counts as kept.
std::vector<BrokenLimit> broken_limits(const run_file::Run& run, const run_file::Launch& launch,
                                       const LimitValues& limits);

}  // namespace cudatap::check
