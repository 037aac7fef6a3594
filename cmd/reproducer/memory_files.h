// Writes a launch's memory, before and after, as plain files.
#pragma once

#include "cmd/replay_plan/plan.h"

namespace cudatap::reproducer {

// Memory that lies in one stretch in each file.
struct FilePart {
  uint64_t address = 0;
  uint64_t size = 0;
  // Offsets in before.bin and after.bin. The latter has only what the launch changed.
  uint64_t before = 0;
  std::optional<uint64_t> after;
  // It changed, and only shares a page with the launch's buffers.
  bool is_beside = false;
};

// By rising address.
using MemoryFiles = std::vector<FilePart>;

// It holds one piece at a time. Throws Error for a blob that is missing or has changed.
MemoryFiles write_memory_files(const replay::Plan& plan, const std::string& folder);

}  // namespace cudatap::reproducer
