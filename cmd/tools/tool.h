// Runs another program, without a shell, on bytes that never get a name in a folder.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "common/base/bytes.h"

namespace cudatap::tools {

// The path at which the program finds its input.
inline constexpr const char* kToolInput = "/proc/self/fd/3";

struct ToolLimits {
  std::chrono::seconds time{600};
  size_t output = size_t{1} << 30;
};

struct ToolResult {
  // "exited with 1", "died of signal 11 (Segmentation fault)", or empty if all went well.
  std::string failure;
  std::string output;
  std::string messages;  // The start of its stderr
};

// `command` starts with the program's path. One that passes a limit is killed.
ToolResult run_tool(const std::vector<std::string>& command, Bytes input, ToolLimits limits = {});

}  // namespace cudatap::tools
