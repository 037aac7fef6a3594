#include "interposer/driver/readable_memory.h"

#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <span>
#include <utility>

#include "interposer/driver/loader_walks.h"

namespace cudatap {
namespace {

constexpr uintptr_t kPageSize = 4096;

struct StackBounds {
  bool known;
  uintptr_t low;
  uintptr_t high;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local StackBounds own_stack{};

[[gnu::noinline]] StackBounds find_stack_bounds() {
  pthread_attr_t attributes;
  void* low = nullptr;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
  }
  return {true, reinterpret_cast<uintptr_t>(low), reinterpret_cast<uintptr_t>(low) + size};
}

struct Range {
  uintptr_t low = 0;
  uintptr_t high = 0;

  bool holds(uintptr_t start, size_t size) const {
    return start >= low && start < high && size <= high - start;
  }
};

Range find_executable_data() {
  Range data;
  // The first object is the executable, and its last writable segment has .data and .bss.
  walk_objects(
      [](dl_phdr_info* object, size_t, void* found) {
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
          const uintptr_t low = object->dlpi_addr + segment.p_vaddr;
          *static_cast<Range*>(found) = {low, low + segment.p_memsz};
        }
        return 1;
      },
      &data);
  return data;
}

uintptr_t program_break() {
  const auto end = reinterpret_cast<uintptr_t>(sbrk(0));
  return end != UINTPTR_MAX ? end : 0;
}

// Both are zero for a call made before this library's constructors, which only costs time.
const Range kExecutableData = find_executable_data();
const uintptr_t kHeapStart = program_break();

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
  if (!own_stack.known) own_stack = find_stack_bounds();
  // A coroutine runs on a stack of its own, whose bounds are unknown.
  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (frame >= own_stack.low && frame < own_stack.high) {
    stack_low_ = frame;
    stack_high_ = own_stack.high;
  }
}

bool ReadableMemory::probe(uintptr_t start, size_t size) {
  if (size == 0 || kExecutableData.holds(start, size) ||
      (kHeapStart != 0 && Range{kHeapStart, program_break()}.holds(start, size))) {
    return true;
  }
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
