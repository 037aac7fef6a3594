// The record that tells where a process has host memory. docs/run-format.md gives the fields.
#pragma once

#include <vector>

#include "cmd/records/records.h"

namespace cudatap::run {

struct HostRange {
  uint64_t start = 0;
  uint64_t end = 0;
};

struct HostMemory {
  Id process = 0;
  uint64_t canary = 0;
  uint64_t stack = 0;
  // They add to those of the process's earlier records.
  std::vector<HostRange> ranges;
};

}  // namespace cudatap::run
