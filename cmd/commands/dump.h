// `cudatap dump`
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cudatap {

struct DumpArguments {
  std::string run;
  std::optional<uint64_t> launch;
  std::optional<std::string> argument;
  std::optional<std::string> symbol;
  // "before", "after" or "fault", which it is unless given.
  std::optional<std::string> when;
  std::optional<std::string> output;
  std::optional<std::string> type;
  // In elements.
  uint64_t skip = 0;
  std::optional<uint64_t> count;
  std::vector<std::string> signatures;
  bool json = false;
};

// Returns 1 if only a part of the memory could be given, or a damaged file had it.
int dump_command(const DumpArguments& arguments);

}  // namespace cudatap
