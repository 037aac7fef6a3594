#include "cmd/collect/host_memory_decoder.h"

#include "cmd/collect/segment_checks.h"
#include "cmd/records/host_memory.h"
#include "common/format/host_memory.h"

namespace cudatap {

// RunWriter finds it by its first argument.
static void write_json(JsonLine& line, const run::HostMemory& memory) {
  start_record(line, "host_memory").field("process", memory.process);
  line.field("canary", Address{memory.canary}).field("stack", Address{memory.stack});
  line.key("ranges").open('[');
  for (const run::HostRange& range : memory.ranges) {
    line.open('[').value(Address{range.start}).value(Address{range.end}).close(']');
  }
  line.close(']').close('}');
}

bool HostMemoryDecoder::decode(SegmentRecord& record, bool /*last_chance*/) {
  if (record.type != segment::HostMemory::kType || !process_.id) {
    damaged_segment("a record has an unknown type");
  }
  const auto raw = record.content.next<segment::HostMemory>();
  run::HostMemory memory{*process_.id, raw.canary, raw.stack};
  for (uint32_t i = 0; i < raw.ranges; ++i) {
    const auto [start, end] = record.content.next<segment::HostRange>();
    if (start >= end) damaged_segment("a range of host memory ends before it starts");
    memory.ranges.push_back({start, end});
  }
  process_.run.writer.write(memory);
  return true;
}

}  // namespace cudatap
