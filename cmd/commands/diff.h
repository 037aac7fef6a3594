// `cudatap diff`
#pragma once

#include <string>
#include <vector>

#include "cmd/commands/report_files.h"

namespace cudatap {

struct DiffArguments {
  std::string a;
  std::string b;
  std::vector<std::string> signatures;
  std::vector<std::string> ignore_files;
  ReportFiles reports;
  double rtol = 0;
  double atol = 0;
  bool json = false;
  bool strict = false;
};

// Returns the exit code.
int diff_command(const DiffArguments& arguments);

}  // namespace cudatap
