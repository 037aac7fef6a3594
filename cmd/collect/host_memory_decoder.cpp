#include "cmd/collect/host_memory_decoder.h"

#include "cmd/collect/limits_json.h"
#include "cmd/collect/segment_checks.h"
#include "common/format/host_memory.h"

namespace cudatap {

void HostMemoryDecoder::decode(SegmentRecord& record) {
  if (record.type != segment::HostMemory::kType) damaged_segment("a record has an unknown type");
  const auto raw = record.content.next<segment::HostMemory>();
  run::HostMemory memory{*process_.id, raw.canary, raw.stack};
  for (uint32_t i = 0; i < raw.ranges; ++i) {
    const auto [start, end] = record.content.next<segment::HostRange>();
    if (start >= end) damaged_segment("a range of host memory ends before it starts");
    memory.ranges.push_back({start, end});
  }
  process_.run.writer.write(memory);
}

}  // namespace cudatap
