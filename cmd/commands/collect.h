// `cudatap collect`
#pragma once

#include <string>

namespace cudatap {

struct CollectArguments {
  std::string directory;
  std::string output = "cudatap.json";
  bool remove = false;
};

// Returns the exit code.
int collect_command(const CollectArguments& arguments);

}  // namespace cudatap
