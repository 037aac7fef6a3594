// Records where the process has host memory, and its stack canary. Both turn up in the bytes that
// a program leaves uninitialised.
#pragma once

#include <map>
#include <mutex>

#include "interposer/sink/series.h"
#include "interposer/state/host_regions.h"

namespace cudatap {

class HostMemory {
 public:
  explicit HostMemory(Series& calls);

  // Call it before the record of each launch, and of each graph's nodes.
  void before_launch() {
    if (--pace_.until_check == 0) [[unlikely]] {
      check();
    }
  }

 private:
  // Of one thread, in launches.
  struct Pace {
    uint32_t until_check;
    uint64_t at_check;
  };

  [[gnu::noinline]] void check();
  void scan();

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Pace pace_{1, 1};

  Series& calls_;
  std::mutex mutex_;
  HostRegions regions_;
  // The end of each range that was recorded, by its start.
  std::map<uint64_t, uint64_t> recorded_;
  uint32_t early_scans_ = 0;
  // In nanoseconds.
  uint64_t spent_ = 0;
  uint64_t next_scan_ = 0;
};

}  // namespace cudatap
