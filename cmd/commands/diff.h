// `cudatap diff`
#pragma once

#include <string>

namespace cudatap {

struct DiffArguments {
  std::string a;
  std::string b;
  bool json = false;
  bool strict = false;
};

// Returns the exit code.
int diff_command(const DiffArguments& arguments);

}  // namespace cudatap
