#include "interposer/state/waits.h"

namespace cudatap {

Waits::Event Waits::event(CUevent handle) {
  const std::lock_guard lock(lock_);
  const auto event = events_.find(handle);
  return event != events_.end() ? event->second : Event{};
}

void Waits::recorded(CUevent handle, segment::Sync sync) {
  const std::lock_guard lock(lock_);
  Event& event = events_[handle];
  event = {marks_++, event.shared};
  sync.mark = event.mark;
  sync.shared = event.shared ? 1 : 0;
  calls_.append(sync);
}

void Waits::captured(CUevent handle) {
  const std::lock_guard lock(lock_);
  Event& event = events_[handle];
  event = {.shared = event.shared};
}

void Waits::share(CUevent handle) {
  const std::lock_guard lock(lock_);
  events_[handle].shared = true;
}

void Waits::forget(CUevent handle) {
  const std::lock_guard lock(lock_);
  events_.erase(handle);
}

Waits::EventWait Waits::begin_wait(CUevent handle, bool graphs_may_record) {
  const Event now = event(handle);
  if (now.shared || graphs_may_record) return {handle, now, monotonic_time()};
  // It stands for its mark alone, so any time will do to say that this has been reported.
  const bool is_news = now.reported == 0 && now.mark != segment::kNoMark;
  return {handle, now, is_news ? uint64_t{1} : 0};
}

void Waits::finished(const EventWait& wait) {
  if (wait.began == 0) return;
  const segment::Sync sync{.call = SyncCall::event_finished,
                           .shared = static_cast<uint8_t>(wait.event.shared),
                           .mark = wait.event.mark};
  const std::lock_guard lock(lock_);
  if (!calls_.append_if_news(wait.event.reported, sync)) return;
  if (Event& now = events_[wait.handle]; now.mark == wait.event.mark) now.reported = wait.began;
}

void Waits::finished(const segment::Sync& sync) {
  const bool of_stream = sync.stream != segment::kNone;
  const uint32_t id = of_stream ? sync.stream : sync.context;
  std::vector<uint64_t>& reported = of_stream ? streams_ : contexts_;
  const std::lock_guard lock(lock_);
  if (id >= reported.size()) reported.resize(id + 1);
  if (calls_.append_if_news(reported[id], sync)) reported[id] = sync.began;
}

}  // namespace cudatap
