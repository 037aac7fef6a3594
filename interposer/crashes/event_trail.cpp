#include "interposer/crashes/event_trail.h"

#include <algorithm>

namespace cudatap {

bool EventTrail::add(const CrashDriver& driver, const StreamRef& stream, uint64_t end,
                     uint64_t finished) {
  const uint64_t added = added_.load(std::memory_order_relaxed);
  Slot& slot = slots_[added % kSize];
  if (slot.end > finished) return false;
  if (slot.event == nullptr) {
    const ContextScope in_context(driver, stream.context.handle);
    if (!driver.create_event.ok(&slot.event, CU_EVENT_DISABLE_TIMING)) return false;
  }
  if (!driver.record_event.ok(slot.event, stream.handle)) return false;
  slot.end.store(end, std::memory_order_release);
  added_.store(added + 1, std::memory_order_release);
  return true;
}

std::optional<uint64_t> EventTrail::look(const CrashDriver& driver, uint64_t finished) {
  finished = std::max<uint64_t>(finished, seen_);
  const RelaxedCaptureScope relaxed(driver);
  const uint64_t added = added_;
  for (uint64_t i = added - std::min(added, kSize); i < added; ++i) {
    const Slot& slot = slots_[i % kSize];
    const uint64_t end = slot.end;
    if (end <= finished) continue;
    const CUresult state = driver.query_event(slot.event);
    if (state == CUDA_ERROR_NOT_READY) break;
    if (state != CUDA_SUCCESS) return std::nullopt;
    finished = end;
  }
  seen_ = finished;
  return finished;
}

}  // namespace cudatap
