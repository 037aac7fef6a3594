// The monotonic clock, at a third of its cost where records follow each other closely.
//
// clock_gettime is a fifth of what a launch pays for being recorded. This asks it about every
// 400 µs, and in between scales the time stamp counter by the rate that it last measured. Where the
// counter jumps, as between sockets that disagree, the error stays within that interval.
#pragma once

#include <algorithm>
#include <cstdint>

#include "common/format/control.h"

namespace cudatap {

// For one thread at a time. It never goes back.
class RecordClock {
 public:
  uint64_t now() {
    const uint64_t ticks = __builtin_ia32_rdtsc() - anchor_ticks_;
    const uint64_t time =
        ticks < kTrustedTicks && rate_ != 0 ? anchor_time_ + (ticks * rate_ >> kRateBits) : ask();
    return latest_ = std::max(latest_, time);
  }
  uint64_t latest() const { return latest_; }

 private:
  static constexpr uint64_t kTrustedTicks = 1 << 20;
  static constexpr uint64_t kLongestInterval = 4'000'000;
  static constexpr int kRateBits = 20;
  // Longer than this between two readings of the counter, the thread was interrupted.
  static constexpr uint64_t kPromptTicks = 1 << 10;

  [[gnu::noinline]] uint64_t ask() {
    const uint64_t before = __builtin_ia32_rdtsc();
    const uint64_t time = monotonic_time();
    const uint64_t ticks = __builtin_ia32_rdtsc();
    const uint64_t elapsed = ticks - anchor_ticks_;
    if (ticks - before > kPromptTicks || elapsed < kTrustedTicks) return time;
    // After a pause there is no rate, until records come closely again.
    const bool recent = elapsed < 4 * kTrustedTicks && time - anchor_time_ < kLongestInterval;
    rate_ = recent ? ((time - anchor_time_) << kRateBits) / elapsed : 0;
    anchor_ticks_ = ticks;
    anchor_time_ = time;
    return time;
  }

  uint64_t anchor_ticks_ = 0;
  uint64_t anchor_time_ = 0;
  // Nanoseconds a tick, in fixed point. 0 while unknown.
  uint64_t rate_ = 0;
  uint64_t latest_ = 0;
};

}  // namespace cudatap
