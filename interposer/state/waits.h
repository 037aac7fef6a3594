// Follows the program's events, and records which work the host has seen finish.
#pragma once

#include <unordered_map>
#include <vector>

#include "common/format/synchronisation.h"
#include "interposer/driver/driver.h"
#include "interposer/sink/series.h"

namespace cudatap {

class Waits {
 public:
  // What an event stood for when a call began. Another thread may record it anew during the call.
  struct Event {
    uint64_t mark = segment::kNoMark;
    bool shared = false;
    // When the latest wait for it that is on record began, or 0.
    uint64_t reported = 0;
  };

  struct EventWait {
    CUevent handle;
    Event event;
    // 0 where its end would tell nothing new.
    uint64_t began;
  };

  explicit Waits(Series& calls) : calls_(calls) {}

  Event event(CUevent handle);
  // `sync` says where.
  void recorded(CUevent handle, segment::Sync sync);
  // It stands for nothing that runs now.
  void captured(CUevent handle);
  void share(CUevent handle);
  void forget(CUevent handle);

  // `graphs_may_record` is true once something can record the event with no hook seeing it.
  EventWait begin_wait(CUevent handle, bool graphs_may_record);
  // These two write nothing where an earlier record tells as much, so a program may spin.
  void finished(const EventWait& wait);
  // Of a stream or a context.
  void finished(const segment::Sync& sync);

 private:
  Series& calls_;
  BriefLock lock_;
  std::unordered_map<CUevent, Event> events_;
  uint64_t marks_ = 0;
  // Like Event::reported, by id.
  std::vector<uint64_t> streams_;
  std::vector<uint64_t> contexts_;
};

}  // namespace cudatap
