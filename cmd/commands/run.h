// `cudatap run`
#pragma once

#include <string>
#include <vector>

#include "cmd/records/records.h"

namespace cudatap {

// What `run` exits with when it fails itself, as `env` and `timeout` do.
inline constexpr int kRunFailed = 125;

struct RunArguments {
  std::vector<std::string> command;
  std::string output = "cudatap.json";
  run::Options options;
  bool keep_aslr = false;
};

// Returns the program's exit code.
int run_command(const RunArguments& arguments);

}  // namespace cudatap
