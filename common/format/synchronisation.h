// The segment record of a call that orders streams, or that shows the host what has finished.
#pragma once

#include "common/format/segment.h"

namespace cudatap {

// docs/run-format.md gives their meanings.
enum class SyncCall : uint8_t {
  record_event,
  wait_event,
  event_finished,
  stream_finished,
  context_finished,
  host_function,
  signal,
  await
};
template <>
inline constexpr auto kNames<SyncCall> = std::to_array<std::string_view>(
    {"record_event", "wait_event", "event_finished", "stream_finished", "context_finished",
     "host_function", "signal", "await"});

namespace segment {

inline constexpr uint64_t kNoMark = UINT64_MAX;

// It is written once the call has succeeded, so a long wait keeps no other record from the
// collector.
struct Sync {
  static constexpr Type kType = type_in(Type::first_of_synchronisation, 0);
  SyncCall call;
  // Another process can record the event, or wait for it.
  uint8_t shared = 0;
  uint32_t thread = kNone;
  uint32_t stream = kNone;
  uint32_t context = kNone;
  // Which of the process's `record_event` calls it is, or refers to.
  uint64_t mark = kNoMark;
  // When a wait began, or 0.
  uint64_t began = 0;
};

}  // namespace segment
}  // namespace cudatap
