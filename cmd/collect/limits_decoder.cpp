#include "cmd/collect/limits_decoder.h"

#include "cmd/collect/limits_json.h"
#include "cmd/collect/segment_checks.h"

namespace cudatap {

void LimitsDecoder::decode(SegmentRecord& record) {
  RunWriter& writer = process_.run.writer;
  if (record.type == segment::Device::kType) {
    const auto raw = record.content.next<segment::Device>();
    writer.write(
        run::Device{defined(process_.contexts, raw.context), raw.pageable_memory_access != 0});
  } else if (record.type == segment::Limits::kType) {
    const auto raw = record.content.next<segment::Limits>();
    run::LaunchLimits limits{defined(process_.threads, raw.thread), raw.launch, raw.values};
    if (raw.launch == segment::Limits::kCaptured) limits.launch.reset();
    if (writer.write(limits)) process_.run.has_trouble = true;
  } else if (record.type == segment::Access::kType) {
    const auto raw = record.content.next<segment::Access>();
    check_range(raw.address, raw.size);
    writer.write(run::Access{defined(process_.threads, raw.thread), record.time, checked(raw.kind),
                             raw.device, raw.granted != 0, raw.peer, raw.address, raw.size});
  } else if (record.type == segment::HostRegion::kType) {
    const auto raw = record.content.next<segment::HostRegion>();
    if (raw.start >= raw.end) damaged_segment("a range of host memory ends before it starts");
    writer.write(run::HostRegion{*process_.id, checked(raw.kind), raw.start, raw.end});
  } else {
    damaged_segment("a record has an unknown type");
  }
}

}  // namespace cudatap
