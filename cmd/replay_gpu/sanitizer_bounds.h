// Tells compute-sanitizer, through NVTX, where the buffers of a replay end. It would else take
// whole pages for allocations, and see no overrun within one.
#pragma once

#include <vector>

#include "cmd/records/saved_launch.h"

struct nvtxMemHeap_v1;

namespace cudatap::replay {

// While it lives, all else in the pages is out of bounds, also for copies. With no tool it does
// nothing.
class SanitizerBounds {
 public:
  explicit SanitizerBounds(const run::SavedLaunch& saved);
  ~SanitizerBounds();
  SanitizerBounds(const SanitizerBounds&) = delete;
  SanitizerBounds& operator=(const SanitizerBounds&) = delete;

 private:
  std::vector<nvtxMemHeap_v1*> heaps_;
};

}  // namespace cudatap::replay
