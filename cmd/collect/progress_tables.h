// Reads the tables in which the GPU notes how far each stream has come.
#pragma once

#include <string>
#include <vector>

#include "common/base/file.h"
#include "common/format/crashes.h"

namespace cudatap {

struct ProgressTable {
  std::string path;
  // The process's number in the recording, and its own id for the context.
  uint32_t process = 0;
  uint32_t context = 0;
  int32_t pid = 0;
  bool is_frozen = false;
  bool has_ended = false;
  // With either of these, nothing is known of the streams.
  bool was_frozen_late = false;
  uint32_t refusal = 0;
  // Those with work that has not finished. In a frozen table, `finished` is as of the dump.
  std::vector<crashes::Lane> busy;
  // It changes whenever a launch finishes.
  uint64_t pulse = 0;
};

std::vector<ProgressTable> progress_tables(const std::string& recording);

// Marks those whose process is gone, or runs another program, as ended.
void end_orphaned_tables(const std::string& recording);

}  // namespace cudatap
