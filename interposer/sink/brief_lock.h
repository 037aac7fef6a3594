// A lock for sections of a few dozen instructions. Taking and releasing it is one atomic operation
// where a mutex makes two calls and two of them, and each costs a small launch half a percent.
#pragma once

#include <sched.h>

#include <atomic>
#include <ctime>

namespace cudatap {

class BriefLock {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) wait();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  // It ends up sleeping, so that a holder of lower priority gets to run.
  [[gnu::noinline]] void wait() {
    constexpr int kSpins = 200;
    constexpr int kYields = 20;
    for (int attempt = 0; held_.load(std::memory_order_relaxed) ||
                          held_.exchange(true, std::memory_order_acquire);) {
      if (attempt < kSpins) {
        __builtin_ia32_pause();
      } else if (attempt < kSpins + kYields) {
        sched_yield();
      } else {
        const timespec pause{0, 50'000};
        nanosleep(&pause, nullptr);
        continue;
      }
      ++attempt;
    }
  }

  std::atomic<bool> held_ = false;
};

}  // namespace cudatap
