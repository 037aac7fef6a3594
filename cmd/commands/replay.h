// `cudatap replay`
#pragma once

#include "cmd/replay/planning.h"

namespace cudatap {

struct ReplayArguments {
  std::string run;
  // Without it, all that were captured.
  std::optional<uint64_t> launch;
  replay::Changes changes;
  uint64_t repeat = 1;
  double rtol = 0;
  double atol = 0;
  std::optional<std::string> type;
  // In nanoseconds.
  std::optional<uint64_t> timeout;
  std::vector<std::string> signatures;
  bool sweep = false;
  std::optional<std::string> export_folder;
  bool json = false;
  bool exit_125 = false;
};

// Returns 0 for the same, 1 for different, and else 2 or 125.
int replay_command(const ReplayArguments& arguments);

}  // namespace cudatap
