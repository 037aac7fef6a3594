// `cudatap show`
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cudatap {

struct ShowArguments {
  std::string run;
  std::optional<std::string> kernel;
  std::optional<uint64_t> launch;
  std::vector<std::string> signatures;
  bool json = false;
};

// Returns the exit code.
int show_command(const ShowArguments& arguments);

}  // namespace cudatap
