#include "interposer/capture/stream_turns.h"

#include <algorithm>
#include <chrono>

namespace cudatap {

// The legacy stream is in order with all blocking streams of its context.
bool StreamTurns::are_in_order(const StreamRef& one, const StreamRef& other) const {
  if (one.id == other.id) return true;
  if (!one.settled || !other.settled || one.context.id != other.context.id ||
      (one.handle != CU_STREAM_LEGACY && other.handle != CU_STREAM_LEGACY)) {
    return false;
  }
  CUstream beside = one.handle == CU_STREAM_LEGACY ? other.handle : one.handle;
  unsigned flags = CU_STREAM_DEFAULT;
  if (beside != CU_STREAM_PER_THREAD) driver_.stream_flags(beside, &flags);
  return (flags & CU_STREAM_NON_BLOCKING) == 0;
}

bool StreamTurns::Turn::meets_another(bool only_one_alone) const {
  return std::ranges::any_of(turns_.under_way_, [&](const Turn* other) {
    return other != this && (other->is_alone_ || !only_one_alone) &&
           turns_.are_in_order(stream_, other->stream_);
  });
}

StreamTurns::Turn::Turn(StreamTurns& turns, const StreamRef& stream, bool wants_to_be_alone)
    : turns_(turns), stream_(stream), is_alone_(wants_to_be_alone) {
  constexpr std::chrono::seconds kLongestWait{2};
  std::unique_lock lock(turns.mutex_);
  turns.changed_.wait(lock, [this] { return !meets_another(true); });
  turns.under_way_.push_back(this);
  if (!is_alone_) return;
  is_alone_ = turns.changed_.wait_for(lock, kLongestWait, [this] { return !meets_another(false); });
  if (!is_alone_) turns.changed_.notify_all();
}

StreamTurns::Turn::~Turn() {
  const std::lock_guard lock(turns_.mutex_);
  std::erase(turns_.under_way_, this);
  turns_.changed_.notify_all();
}

}  // namespace cudatap
