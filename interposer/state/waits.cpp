#include "interposer/state/waits.h"

namespace cudatap {

Waits::Event Waits::event(CUevent handle) {
  const std::lock_guard lock(lock_);
  const auto known = events_.find(handle);
  return known != events_.end() ? known->second : Event{};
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

void Waits::event_finished(CUevent handle, const Event& event, uint64_t began,
                           bool graphs_may_record) {
  const bool is_only_its_mark = !event.shared && !graphs_may_record;
  if (is_only_its_mark && (event.reported != 0 || event.mark == segment::kNoMark)) return;
  const segment::Sync sync{.call = SyncCall::event_finished,
                           .shared = static_cast<uint8_t>(event.shared),
                           .mark = event.mark};
  const std::lock_guard lock(lock_);
  if (!calls_.append_if_news(event.reported, sync)) return;
  if (Event& now = events_[handle]; now.mark == event.mark) now.reported = began;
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
