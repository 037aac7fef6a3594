// Where a run's processes had host memory, and their stack canaries.
#pragma once

#include "cmd/records/host_memory.h"
#include "cmd/run_file/run.h"

namespace cudatap::run_file {

struct HostMemory {
  struct OfProcess {
    // 0 where it is unknown.
    uint64_t canary = 0;
    uint64_t stack = 0;
    // All that it had at any time. They rise, and do not touch.
    std::vector<run::HostRange> ranges;

    // Null where `address` is in none.
    const run::HostRange* range_of(uint64_t address) const;
  };

  std::vector<OfProcess> processes;
};

// Damage throws Error.
void add_host_memory(Run& run, const run::HostMemory& record);
// Call it once all records are read.
void finish_host_memory(Run& run);

// It is empty where the run has none.
const HostMemory::OfProcess& host_memory_of(const Run& run, const Launch& launch);

}  // namespace cudatap::run_file
