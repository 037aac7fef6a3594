#include "cmd/ordering/set_up_streams.h"

#include <utility>

namespace cudatap::ordering {

Id SetUpStreams::take(const Timeline::Step& step, const CallFacts& call) {
  if (call.thread == kNoId) return kNoId;
  Thread& thread = threads_[call.thread];
  const Id fresh = std::exchange(thread.fresh, kNoId);
  if (step.kind == Timeline::Kind::sync) {
    const std::optional<Id> stream = run_.timeline->syncs[step.index].stream;
    if (stream) has_other_work_[*stream] = true;
  } else if (call.stream != kNoId) {
    const bool clears =
        step.kind == Timeline::Kind::memset && fresh != kNoId &&
        run_.timeline->memsets[step.index].address == run_.allocations[fresh].address;
    if (clears && run_.streams[call.stream].non_blocking) {
      thread.clearing = call.stream;
    } else {
      has_other_work_[call.stream] = true;
    }
  } else if (step.kind == Timeline::Kind::allocation) {
    const run::Allocation& made = run_.allocations[step.index];
    if (made.kind != AllocationKind::device && made.kind != AllocationKind::pinned) return kNoId;
    thread.fresh = made.id;
    const Id stream = std::exchange(thread.clearing, kNoId);
    if (stream != kNoId && !has_other_work_[stream]) return stream;
  }
  return kNoId;
}

}  // namespace cudatap::ordering
