#include "cmd/collect/limits_decoder.h"

#include "cmd/collect/segment_checks.h"
#include "cmd/records/limits.h"

namespace cudatap {

// RunWriter finds these by their first argument.
static void write_json(JsonLine& line, const run::Device& device) {
  start_record(line, "device").field("context", device.context);
  line.field("pageable_memory_access", device.pageable_memory_access).close('}');
}

static void write_json(JsonLine& line, const run::LaunchLimits& limits) {
  start_record(line, "limits").field("thread", limits.thread).field("launch", limits.launch);
  for (size_t i = 0; i < limits.values.all.size(); ++i) {
    line.field_if(limits.values.all[i] >= 0, kNames<Limit>[i], limits.values.all[i]);
  }
  line.close('}');
}

static void write_json(JsonLine& line, const run::Access& access) {
  start_record(line, "access").field("thread", access.thread).field("time", access.time);
  line.field("kind", name_of(access.kind)).field("device", access.device);
  line.field("granted", access.granted);
  line.field_if(access.kind == AccessKind::peer, "peer", access.peer);
  if (access.kind == AccessKind::range) {
    line.field("address", Address{access.address}).field("size", access.size);
  }
  line.close('}');
}

static void write_json(JsonLine& line, const run::HostRegion& region) {
  start_record(line, "host_region").field("process", region.process);
  line.field("kind", name_of(region.kind));
  line.field("start", Address{region.start}).field("end", Address{region.end}).close('}');
}

bool LimitsDecoder::decode(SegmentRecord& record, bool /*last_chance*/) {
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
    if (raw.size > UINT64_MAX - raw.address) damaged_segment("a range has no end");
    writer.write(run::Access{defined(process_.threads, raw.thread), record.time, checked(raw.kind),
                             raw.device, raw.granted != 0, raw.peer, raw.address, raw.size});
  } else if (record.type == segment::HostRegion::kType && process_.id) {
    const auto raw = record.content.next<segment::HostRegion>();
    if (raw.start >= raw.end) damaged_segment("a range of host memory ends before it starts");
    writer.write(run::HostRegion{*process_.id, checked(raw.kind), raw.start, raw.end});
  } else {
    damaged_segment("a record has an unknown type");
  }
  return true;
}

}  // namespace cudatap
