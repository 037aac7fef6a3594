// `cudatap diff`
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cmd/commands/report_files.h"

namespace cudatap {

struct DiffArguments {
  std::string a;
  // Empty to compare the ranks of `a` with each other.
  std::optional<std::string> b;
  // None, or one of `a` and one of `b`.
  std::vector<std::string> ranks;
  std::vector<std::string> signatures;
  std::vector<std::string> ignore_files;
  ReportFiles reports;
  double rtol = 0;
  double atol = 0;
  bool json = false;
  bool strict = false;
  bool print_rules = false;
  bool no_sass = false;
  bool exit_125 = false;
};

// Returns the exit code.
int diff_command(const DiffArguments& arguments);

}  // namespace cudatap
