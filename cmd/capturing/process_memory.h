// Reads one process's calls for the memory that it has now.
#pragma once

#include "cmd/capturing/live_memory.h"
#include "cmd/collect/allocation_calls.h"

namespace cudatap::capturing {

class ProcessMemory {
 public:
  ProcessMemory(const std::string& folder, uint32_t process);
  ProcessMemory(const ProcessMemory&) = delete;
  ProcessMemory& operator=(const ProcessMemory&) = delete;

  // With these variables, which the process may never have asked for. Damage throws Error.
  LiveMemory now(const std::vector<run::SavedVariable>& variables, bool is_for_node);

 private:
  SeriesReader calls_;
  Allocations allocations_;
  run::Id next_id_ = 0;
  std::map<run::Id, run::Allocation> live_;
  std::map<uint64_t, uint64_t> mappings_;
};

}  // namespace cudatap::capturing
