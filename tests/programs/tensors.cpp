// A scenario that hands out parts of one allocation, as PyTorch's caching allocator does.

#include <cerrno>

#include "caching_allocator.h"
#include "gpu.h"

namespace {

void report(CUdeviceptr block, long size, c10::Device device = c10::kCuda) {
  errno = EDOM;
  c10::reportMemoryUsageToProfiler(reinterpret_cast<void*>(block), size, 1, 2, device);
}

}  // namespace

// CHANGE: `moved` puts the tensors elsewhere in their segment, and `swapped` mixes them up.
SCENARIO(tensors) {
  constexpr long kSegment = 8192;
  start();
  CUfunction pointers = function(load(), "pointers");
  const CUdeviceptr segment = allocate(kSegment);
  const CUdeviceptr first = segment + (word(0) == "moved" ? 4096 : 0);
  const CUdeviceptr second = first + 512;
  report(first, 512);
  report(second, 1024);
  report(second + 1024, 64, c10::kCpu);
  report(0x1000, 512);
  const bool swapped = word(0) == "swapped";
  launch(pointers, (swapped ? second : first) + 8, (swapped ? first : second) + 8);
  report(first, -512);
  report(second, -1024);
  report(0x1000, -512);

  report(segment, kSegment);
  launch(pointers, segment + 8, nullptr);
  report(segment, -kSegment);
  launch(pointers, segment + 8, nullptr);
  CHECK(cuCtxSynchronize());
  CHECK(cuMemFree(segment));
  tell("reported_bytes", c10::reported_bytes);
}
