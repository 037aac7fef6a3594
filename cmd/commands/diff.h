// `cudatap diff`
#pragma once

#include <string>
#include <vector>

namespace cudatap {

struct DiffArguments {
  std::string a;
  std::string b;
  std::vector<std::string> signatures;
  bool json = false;
  bool strict = false;
};

// Returns the exit code.
int diff_command(const DiffArguments& arguments);

}  // namespace cudatap
