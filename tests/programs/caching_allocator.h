// As much of PyTorch's libc10 as its caching allocator reports through.
#pragma once

#include <cstddef>
#include <cstdint>

namespace c10 {

struct Device {
  int8_t type;
  int8_t index;
};

constexpr Device kCpu{0, 0};
constexpr Device kCuda{1, 0};

// Of the reports that came with 1, 2 and an errno of EDOM.
extern long reported_bytes;

void reportMemoryUsageToProfiler(void* block, long size, size_t allocated, size_t reserved,
                                 Device device);

}  // namespace c10
