#include "cmd/run_file/synchronisation.h"

#include "cmd/run_file/tables.h"
#include "cmd/run_file/timeline.h"

namespace cudatap::run_file {
namespace {

bool has_its_place(const run::Sync& sync) {
  switch (sync.call) {
    case SyncCall::record_event:
    case SyncCall::wait_event:
      return sync.stream.has_value() != sync.context.has_value();
    case SyncCall::event_finished:
      return !sync.stream && !sync.context;
    case SyncCall::context_finished:
      return sync.context && !sync.stream;
    default:
      return sync.stream && !sync.context;
  }
}

}  // namespace

const char* flaw_in(const run::Sync& sync, uint64_t marks) {
  if (!has_its_place(sync)) return "a sync record's stream or context does not fit its call";
  if (sync.call == SyncCall::record_event) {
    return sync.mark == marks ? nullptr : "a sync record's mark is out of turn";
  }
  return sync.mark >= marks ? "a sync record refers to a mark that no earlier one sets" : nullptr;
}

void add_sync(Run& run, const run::Sync& sync) {
  Timeline& timeline = *run.timeline;
  look_up(run.processes, sync.process, "process");
  const auto require_own = [&sync](Id process) {
    if (process != sync.process) throw Error("a sync record refers to another process");
  };
  if (sync.thread) require_own(look_up(run.threads, *sync.thread, "thread").process);
  if (sync.context) require_own(look_up(run.contexts, *sync.context, "context").process);
  if (sync.stream) {
    require_own(run.contexts[look_up(run.streams, *sync.stream, "stream").context].process);
  }
  timeline.marks.resize(run.processes.size());
  if (const char* flaw = flaw_in(sync, timeline.marks[sync.process])) throw Error(flaw);
  if (sync.call == SyncCall::record_event) ++timeline.marks[sync.process];
  timeline.add(Timeline::Kind::sync, sync.process, timeline.syncs, sync);
}

}  // namespace cudatap::run_file
