#include "interposer/driver/readable_memory.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace cudatap {
namespace {

constexpr uintptr_t kPageSize = 4096;

struct StackBounds {
  bool known;
  uintptr_t low;
  uintptr_t high;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local StackBounds stack{};

StackBounds find_stack_bounds() {
  pthread_attr_t attributes;
  void* low = nullptr;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
  }
  return {true, reinterpret_cast<uintptr_t>(low), reinterpret_cast<uintptr_t>(low) + size};
}

// The kernel reads the signal set before it rejects the invalid `how`, so this changes nothing.
// Unlike process_vm_readv, it is allowed in every container.
bool page_is_readable(uintptr_t page) {
  constexpr int kInvalidHow = ~0;
  constexpr size_t kSignalSetSize = 8;
  return syscall(SYS_rt_sigprocmask, kInvalidHow, page, nullptr, kSignalSetSize) != 0 &&
         errno != EFAULT;
}

}  // namespace

ReadableMemory::ReadableMemory() {
  if (!stack.known) stack = find_stack_bounds();
  // A coroutine runs on a stack of its own, whose bounds are unknown.
  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (frame >= stack.low && frame < stack.high) {
    stack_low_ = frame;
    stack_high_ = stack.high;
  }
}

bool ReadableMemory::probe(uintptr_t start, size_t size) {
  if (size == 0) return true;
  if (start < kPageSize || size > UINTPTR_MAX - kPageSize - start ||
      start > UINTPTR_MAX - kPageSize) {
    return false;
  }
  for (uintptr_t page = start & ~(kPageSize - 1); page < start + size; page += kPageSize) {
    if (page == recent_page_ || page == earlier_page_) continue;
    if (!page_is_readable(page)) return false;
    earlier_page_ = std::exchange(recent_page_, page);
  }
  return true;
}

}  // namespace cudatap
