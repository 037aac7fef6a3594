// The options with which `bank` and `sass` name one kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cudatap {

struct KernelChoice {
  // A run, a cubin, a fat binary, an object file, an archive, an executable or a shared library.
  std::string file;
  std::optional<uint64_t> launch;
  std::optional<std::string> kernel;  // A REGEX, or a whole name
  std::optional<std::string> arch;    // "sm_90"
  std::optional<uint64_t> cubin;      // Counts all the cubins of a binary, from 0
  std::vector<std::string> signatures;
};

}  // namespace cudatap
