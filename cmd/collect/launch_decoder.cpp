#include "cmd/collect/launch_decoder.h"

#include "cmd/collect/attributes.h"
#include "cmd/collect/segment_checks.h"

namespace cudatap {
namespace {

using segment::SnapshotState;

const char* why_unknown(SnapshotState state) {
  switch (state) {
    case SnapshotState::requested:
      return "the copy never arrived: the program ended or faulted before the GPU got this far";
    case SnapshotState::ring_full:
      return "too many copies were in flight, and the ring was full";
    case SnapshotState::no_ring:
      return "no shared memory could be pinned for the copy; /dev/shm must be a tmpfs with room";
    default:
      return "the driver refused the copy";
  }
}

}  // namespace

run::Result result_of(const SegmentRecord& record) {
  if (record.in_progress()) return std::nullopt;
  return static_cast<int32_t>(record.outcome & segment::kResultMask);
}

run::Launch decode_launch_fields(ProcessInProgress& process, const segment::Launch& raw,
                                 SegmentRecord& record) {
  CheckedReader& content = record.content;
  run::Launch launch{.kernel = process.definitions.kernel_id(raw.kernel),
                     .stream = defined(process.streams, raw.stream),
                     .thread = defined(process.threads, raw.thread),
                     .time = record.time,
                     .api = checked(raw.api),
                     .grid = raw.grid,
                     .block = raw.block,
                     .shared = raw.shared,
                     .extra = raw.extra != 0};
  for (uint32_t i = 0; i < raw.attributes; ++i) {
    if (auto attribute = decode_attribute(content.next<segment::Attribute>())) {
      launch.attributes.push_back(std::move(*attribute));
    }
  }
  for (uint32_t i = 0; i < raw.unreadable; ++i) {
    launch.unreadable.push_back(content.next<uint16_t>());
  }
  if (raw.short_buffer != 0) launch.supplied = content.next<uint16_t>();
  launch.params = content.take(raw.bank_size);
  return launch;
}

std::optional<run::Snapshot> decode_snapshot(ProcessInProgress& process,
                                             const segment::BankSnapshot& raw, bool last_chance) {
  run::Snapshot snapshot;
  if (raw.state == SnapshotState::requested) {
    const Snapshots::Found found = process.snapshots.take(raw.slot);
    if (!found.settled && !last_chance) return std::nullopt;
    snapshot.constants = found.value;
  }
  if (raw.state != SnapshotState::none && !snapshot.constants) {
    snapshot.constants_unknown = why_unknown(raw.state);
  }
  return snapshot;
}

}  // namespace cudatap
