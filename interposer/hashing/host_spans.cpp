#include "interposer/hashing/host_spans.h"

#include <link.h>
#include <unistd.h>

#include <algorithm>

#include "interposer/driver/loader_walks.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): glibc's name
extern "C" void* __libc_stack_end;

namespace cudatap {
namespace {

// The usual limit of the main stack, and more than its arguments and environment take.
constexpr uint64_t kStackSize = 8 << 20;

uint64_t count_of_loads() {
  uint64_t count = 0;
  walk_objects(
      [](dl_phdr_info* object, size_t /*size*/, void* out) {
        *static_cast<uint64_t*>(out) = object->dlpi_adds + object->dlpi_subs;
        return 1;
      },
      &count);
  return count;
}

int add_object(dl_phdr_info* object, size_t /*size*/, void* out) {
  content::Span span{UINT64_MAX, 0};
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const auto& header = object->dlpi_phdr[i];
    if (header.p_type != PT_LOAD) continue;
    span.start = std::min(span.start, object->dlpi_addr + header.p_vaddr);
    span.end = std::max(span.end, object->dlpi_addr + header.p_vaddr + header.p_memsz);
  }
  static_cast<std::vector<content::Span>*>(out)->push_back(span);
  return 0;
}

}  // namespace

void HostSpans::look_again(uint64_t heap_end) {
  spans_.clear();
  walk_objects(add_object, &spans_);
  // The executable comes first, and the heap follows it.
  constexpr uint64_t kFarthestHeap = uint64_t{1} << 40;
  if (!spans_.empty() && heap_end - spans_[0].end < kFarthestHeap) spans_[0].end = heap_end;
  const auto stack = reinterpret_cast<uintptr_t>(__libc_stack_end);
  spans_.push_back({stack - kStackSize, stack + kStackSize});
  // An executable with a fixed place has addresses that small integers would be taken for.
  std::erase_if(spans_, [](const content::Span& span) {
    return span.start <= UINT32_MAX || span.start >= span.end;
  });
  std::ranges::sort(spans_, {}, &content::Span::start);
}

bool HostSpans::update() {
  const auto heap_end = reinterpret_cast<uintptr_t>(sbrk(0));
  const uint64_t loads = count_of_loads();
  if (heap_end <= heap_end_ && loads == loads_) return false;
  heap_end_ = std::max(heap_end_, heap_end);
  loads_ = loads;
  look_again(heap_end_);
  return true;
}

}  // namespace cudatap
