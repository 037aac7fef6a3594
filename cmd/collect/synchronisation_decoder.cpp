#include "cmd/collect/synchronisation_decoder.h"

#include "cmd/collect/segment_checks.h"
#include "cmd/run_file/synchronisation.h"

namespace cudatap {

void SynchronisationDecoder::decode(SegmentRecord& record) {
  if (record.type != segment::Sync::kType) damaged_segment("a record has an unknown type");
  const auto raw = record.content.next<segment::Sync>();
  run::Sync sync{.call = checked(raw.call),
                 .process = *process_.id,
                 .time = record.time,
                 .shared = raw.shared != 0};
  if (raw.thread != segment::kNone) sync.thread = defined(process_.threads, raw.thread);
  if (raw.stream != segment::kNone) sync.stream = defined(process_.streams, raw.stream);
  if (raw.context != segment::kNone) sync.context = defined(process_.contexts, raw.context);
  if (raw.mark != segment::kNoMark) sync.mark = raw.mark;
  if (raw.began != 0) sync.began = std::min(process_.run.since_start(raw.began), record.time);
  if (const char* flaw = run_file::flaw_in(sync, marks_)) damaged_segment(flaw);
  if (sync.call == SyncCall::record_event) ++marks_;
  process_.run.writer.write(sync);
}

void SynchronisationDecoder::context_ended(uint32_t context, uint32_t thread, uint64_t time) {
  process_.run.writer.write(run::Sync{.call = SyncCall::context_finished,
                                      .process = *process_.id,
                                      .time = time,
                                      .thread = defined(process_.threads, thread),
                                      .context = defined(process_.contexts, context),
                                      .began = time,
                                      .ends = true});
}

}  // namespace cudatap
