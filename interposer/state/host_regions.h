// Records which host memory is a thread's stack, the heap, or the executable's static data, so that
// `check` can say where a host pointer points.
#pragma once

#include <string_view>
#include <vector>

#include "common/format/limits.h"
#include "interposer/sink/series.h"

namespace cudatap {

class HostRegions {
 public:
  explicit HostRegions(Series& calls) : calls_(calls) {}

  // Takes a private, readable mapping, with its line of /proc/self/maps. Of the stacks it finds the
  // main thread's and the caller's. Only one thread may call it at a time.
  void note(uint64_t start, uint64_t end, std::string_view line);

 private:
  void record(const segment::HostRegion& region);

  Series& calls_;
  std::vector<segment::HostRegion> recorded_;
};

}  // namespace cudatap
