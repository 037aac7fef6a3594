// The benchmark's peer: CUPTI's kernel activity records, as profilers collect them, only counted.
// CUPTI is opened at run time, so that the native runs do not carry it.
#pragma once

#include <cupti.h>
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace activity_trace {

inline void* library = nullptr;
inline std::atomic<long> kernels = 0;

#define CUPTI_FUNCTION(name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))

inline void check(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  std::fprintf(stderr, "launch_loop: CUPTI error %d\n", result);
  std::exit(1);
}

inline void provide_buffer(uint8_t** buffer, size_t* size, size_t* max_records) {
  *size = size_t{8} << 20;
  *buffer = static_cast<uint8_t*>(std::malloc(*size));
  *max_records = 0;
}

inline void count_buffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer,
                         size_t /*size*/, size_t used) {
  static const auto next_record = CUPTI_FUNCTION(cuptiActivityGetNextRecord);
  CUpti_Activity* record = nullptr;
  while (next_record(buffer, used, &record) == CUPTI_SUCCESS) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) ++kernels;
  }
  std::free(buffer);
}

inline void start(const char* path) {
  library = dlopen(path, RTLD_NOW);
  if (library == nullptr) {
    std::fprintf(stderr, "launch_loop: %s\n", dlerror());
    std::exit(1);
  }
  check(CUPTI_FUNCTION(cuptiActivityRegisterCallbacks)(provide_buffer, count_buffer));
  check(CUPTI_FUNCTION(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
}

// Returns how many kernels were traced.
inline long finish() {
  check(CUPTI_FUNCTION(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  return kernels;
}

}  // namespace activity_trace
