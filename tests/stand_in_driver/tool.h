// The private line between the stand-in driver and the stand-in CUPTI.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>

namespace stand_in {

struct KernelRun {
  const char* name;
  uint32_t correlation;  // Of the call that launched it
  uint64_t node;         // 0 outside graphs
  unsigned grid[3];
};

struct Tool {
  // These two are called without the driver's lock, on the thread that called the driver.
  void (*module_loaded)(CUcontext context, uint32_t id, const void* cubin, size_t size);
  void (*api)(const char* name, uint32_t correlation, CUresult* result);  // No result on entry
  // Called with the lock, on whichever thread moved the stream on.
  void (*kernel_ran)(const KernelRun& run);
};

extern "C" [[gnu::visibility("default")]] void standInAttachTool(const Tool* tool);

}  // namespace stand_in
