// `cudatap check`
#pragma once

#include <string>
#include <vector>

#include "cmd/commands/report_files.h"

namespace cudatap {

struct CheckArguments {
  std::vector<std::string> runs;
  std::vector<std::string> signatures;
  std::vector<std::string> ignore_files;
  ReportFiles reports;
  bool json = false;
  bool strict = false;
};

// Returns the exit code.
int check_command(const CheckArguments& arguments);

}  // namespace cudatap
