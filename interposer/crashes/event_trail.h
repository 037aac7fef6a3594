// The events behind a stream's latest launches. One costs the host a fraction of a write in the
// stream, but only the driver can tell whether it has happened.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "interposer/crashes/crash_driver.h"
#include "interposer/state/contexts.h"

namespace cudatap {

// A launch is known by its `end`, the number after its last. The events go with their context.
class EventTrail {
 public:
  static constexpr size_t kSize = 512;

  // By one thread at a time. False if no event was recorded: the driver refused, or the oldest is
  // not known to have happened.
  bool add(const CrashDriver& driver, const StreamRef& stream, uint64_t end, uint64_t finished);

  // By any thread. `finished`, raised by the events that have happened. Empty without an answer.
  std::optional<uint64_t> look(const CrashDriver& driver, uint64_t finished);

 private:
  struct Slot {
    CUevent event = nullptr;
    // Set once the event is recorded.
    std::atomic<uint64_t> end = 0;
  };

  std::array<Slot, kSize> slots_;
  std::atomic<uint64_t> added_ = 0;
  // What an earlier look found.
  std::atomic<uint64_t> seen_ = 0;
};

}  // namespace cudatap
