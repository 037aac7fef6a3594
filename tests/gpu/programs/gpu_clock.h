// The clock that bounds every kernel that waits.
#pragma once

constexpr unsigned long long kMillisecond = 1'000'000;

__device__ __forceinline__ unsigned long long gpu_nanoseconds() {
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}
