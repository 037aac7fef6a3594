// The segment record that tells where a process has host memory.
#pragma once

#include "common/format/segment.h"

namespace cudatap::segment {

// Tail: each HostRange that is new, or has grown, since the last such record.
struct HostMemory {
  static constexpr Type kType = type_in(Type::first_of_host_memory, 0);
  uint64_t canary;
  // Where the main thread's stack started.
  uint64_t stack;
  uint32_t ranges;
};

struct HostRange {
  uint64_t start;
  uint64_t end;
};

}  // namespace cudatap::segment
