#include "interposer/capture/idle_wait.h"

namespace cudatap {

bool IdleWait::has_passed(CUevent event) const {
  return driver_.query_event(event) != CUDA_ERROR_NOT_READY;
}

bool IdleWait::is_still_busy(uint32_t context) {
  const std::lock_guard lock(mutex_);
  const auto known = long_work_.find(context);
  if (known == long_work_.end()) return false;
  if (!has_passed(known->second)) return true;
  driver_.destroy_event(long_work_.extract(known).mapped());
  return false;
}

// A capture would not survive it, and drivers before CUDA 12.5 lack it.
bool IdleWait::mark_all_work(const StreamRef& stream, CUevent event) {
  const std::lock_guard lock(mutex_);
  return !contexts_.any_capture_open() && driver_.record_context.ok(stream.context.handle, event);
}

// A running kernel may wait for another thread's launch, so the gate opens between the attempts.
std::optional<IdleWait::Idleness> IdleWait::wait_for_all(const StreamRef& stream, CUevent event) {
  using std::chrono::milliseconds;
  constexpr milliseconds kLastWait = milliseconds(kLongestWaitForGpu) / 2;
  for (milliseconds longest = kLastWait / 64; longest <= kLastWait; longest *= 2) {
    Idleness idleness(gate_);
    bool is_marked = false;
    bool cannot_tell = false;
    const auto is_idle = [&] {
      if (launching_ != 0) return false;
      if (!std::exchange(is_marked, true)) cannot_tell = !mark_all_work(stream, event);
      return cannot_tell || has_passed(event);
    };
    if (comes_in_time(is_idle, longest)) return cannot_tell ? Idleness() : std::move(idleness);
    idleness.unlock();
    std::this_thread::sleep_for(milliseconds(5));
  }
  return std::nullopt;
}

std::optional<IdleWait::Idleness> IdleWait::wait(const StreamRef& stream) {
  // What is ahead in the launch's own stream cannot be waiting for the launch, only for the host.
  constexpr std::chrono::seconds kLongestWaitForOwnStream{120};
  if (is_still_busy(stream.context.id)) return std::nullopt;
  CUevent event = nullptr;
  driver_.require(driver_.create_event(&event, CU_EVENT_DISABLE_TIMING), "create an event");
  driver_.record_event(event, stream.handle);
  std::optional<Idleness> idleness;
  if (comes_in_time([&] { return has_passed(event); }, kLongestWaitForOwnStream)) {
    idleness = wait_for_all(stream, event);
  }
  const std::lock_guard lock(mutex_);
  if (idleness || !long_work_.emplace(stream.context.id, event).second)
    driver_.destroy_event(event);
  return idleness;
}

void IdleWait::forget_context(uint32_t context) {
  const std::lock_guard lock(mutex_);
  long_work_.erase(context);
}

}  // namespace cudatap
