// Tells whether a pointer that the program hands to the driver can be read.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cudatap {

// Make one for each call. Three ranges are cached, since they cannot be unmapped unnoticed: the
// live part of the thread's stack, the executable's data, and the heap below the program break.
// Any other page may have gone since the last call, in a free() that no hook sees, so the kernel is
// asked about it, and the answer kept for this call alone.
class ReadableMemory {
 public:
  ReadableMemory();

  bool operator()(const void* address, size_t size) {
    const auto start = reinterpret_cast<uintptr_t>(address);
    return (start >= stack_low_ && start < stack_high_ && size <= stack_high_ - start) ||
           probe(start, size);
  }

  template <class T>
  bool holds(const T* first, size_t count = 1) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T is often a pointer
    return count <= SIZE_MAX / sizeof(T) && (*this)(first, count * sizeof(T));
  }

 private:
  [[gnu::noinline]] bool probe(uintptr_t start, size_t size);

  uintptr_t stack_low_ = 0;
  uintptr_t stack_high_ = 0;
  // Two, since an array of pointers and what it points to take turns.
  uintptr_t recent_page_ = 0;
  uintptr_t earlier_page_ = 0;
};

}  // namespace cudatap
