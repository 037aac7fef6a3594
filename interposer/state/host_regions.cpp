#include "interposer/state/host_regions.h"

#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>

#include <algorithm>
#include <span>

namespace cudatap {
namespace {

// A program may start threads without end.
constexpr size_t kMostRegions = 1024;

// All that the executable has loaded. Its headers are read without the loader's lock.
segment::HostRegion static_data() {
  const std::span headers(reinterpret_cast<const ElfW(Phdr)*>(getauxval(AT_PHDR)),
                          getauxval(AT_PHNUM));
  segment::HostRegion region{UINT64_MAX, 0, HostRegionKind::static_data};
  const auto own = std::ranges::find(headers, uint32_t{PT_PHDR}, &ElfW(Phdr)::p_type);
  if (own == headers.end()) return region;
  const uint64_t bias = reinterpret_cast<uintptr_t>(headers.data()) - own->p_vaddr;
  for (const ElfW(Phdr) & header : headers) {
    if (header.p_type != PT_LOAD) continue;
    region.start = std::min(region.start, bias + header.p_vaddr);
    region.end = std::max(region.end, bias + header.p_vaddr + header.p_memsz);
  }
  return region;
}

}  // namespace

void HostRegions::note(uint64_t start, uint64_t end, std::string_view line) {
  if (recorded_.empty()) record(static_data());
  if (line.ends_with(" [heap]")) return record({start, end, HostRegionKind::heap});
  if (line.ends_with(" [stack]")) return record({start, end, HostRegionKind::stack});
  // glibc puts a thread's descriptor at the top of its stack. A fiber's stack has none.
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const uint64_t top = pthread_self();
  if (start <= here && here < top && top < end) record({start, top, HostRegionKind::stack});
}

void HostRegions::record(const segment::HostRegion& region) {
  const bool is_known = std::ranges::any_of(recorded_, [&](const segment::HostRegion& known) {
    return known.kind == region.kind && known.start <= region.start && known.end >= region.end;
  });
  if (is_known || region.start >= region.end || recorded_.size() == kMostRegions) return;
  recorded_.push_back(region);
  calls_.append(region);
}

}  // namespace cudatap
