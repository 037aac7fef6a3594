#include "interposer/driver/driver.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <string_view>

#include "interposer/driver/dynamic_loader.h"

namespace cudatap {

void* loaded_driver() {
  static std::atomic<void*> known = nullptr;
  void* handle = known.load(std::memory_order_acquire);
  if (handle != nullptr) return handle;
  // The reference is never given up, so the driver's addresses hold for good.
  handle = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) {
    dlerror();
  } else {
    known.store(handle, std::memory_order_release);
  }
  return handle;
}

void* find_in_driver(const char* name) {
  void* driver = loaded_driver();
  return driver != nullptr ? find_symbol(driver, name) : nullptr;
}

size_t Driver::extent_from(CUdeviceptr address) const {
  CUdeviceptr base = 0;
  size_t size = 0;
  return address_range.ok(&base, &size, address) ? base + size - address : 0;
}

ContextScope::ContextScope(const Driver& driver, CUcontext context) : driver_(driver) {
  CUcontext current = nullptr;
  driver.current_context(&current);
  pushed_ = context != nullptr && context != current && driver.push_context.ok(context);
}

ContextScope::~ContextScope() {
  CUcontext popped = nullptr;
  if (pushed_) driver_.pop_context(&popped);
}

bool launches_block() {
  static const bool kBlocks = [] {
    const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
    return blocking != nullptr && std::string_view(blocking) == "1";
  }();
  return kBlocks;
}

}  // namespace cudatap
