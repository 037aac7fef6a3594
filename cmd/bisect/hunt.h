// From two commands to the launch, the thread and the line at which they part.
#pragma once

#include <chrono>

#include "cmd/bisect/report.h"

namespace cudatap::bisect {

struct Request {
  // For `sh -c`.
  Both<std::string> commands;
  std::string folder = "cudatap-bisect";
  // Of the good build, in place of the first that differs.
  std::optional<uint64_t> launch;
  std::vector<std::string> ignore_files;
  // For each step, in nanoseconds. 0 is none.
  uint64_t timeout = std::chrono::nanoseconds(std::chrono::minutes(10)).count();
  uint64_t most_records = 500'000;
};

// Tells its progress on stderr. Throws Error where it cannot even compare the two runs, and
// Interrupted. Any later failure becomes the report's limit.
Report hunt(const Request& request);

}  // namespace cudatap::bisect
