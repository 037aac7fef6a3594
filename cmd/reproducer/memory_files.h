// Writes a launch's memory, before and after, as plain files.
#pragma once

#include "cmd/replay_plan/plan.h"

namespace cudatap::reproducer {

inline constexpr std::string_view kBeforeFile = "before.bin";
inline constexpr std::string_view kAfterFile = "after.bin";

struct FilePart {
  uint64_t address = 0;
  uint64_t size = 0;
  std::string_view file;
  uint64_t offset = 0;
};

// By rising address.
struct MemoryFiles {
  std::vector<FilePart> before;
  // What the launch left as it was is in kBeforeFile alone. Empty if there are no outputs.
  std::vector<FilePart> after;
};

// It holds one piece at a time. Throws Error for a blob that is missing or has changed.
MemoryFiles write_memory_files(const replay::Plan& plan, const std::string& folder);

}  // namespace cudatap::reproducer
