#include "cmd/collect/limits_json.h"

#include "cmd/collect/record_json.h"

namespace cudatap {

void write_json(JsonLine& line, const run::Device& device) {
  start_record(line, "device").field("context", device.context);
  line.field("pageable_memory_access", device.pageable_memory_access).close('}');
}

void write_json(JsonLine& line, const run::LaunchLimits& limits) {
  start_record(line, "limits").field("thread", limits.thread).field("launch", limits.launch);
  for (size_t i = 0; i < limits.values.all.size(); ++i) {
    line.field_if(limits.values.all[i] >= 0, kNames<Limit>[i], limits.values.all[i]);
  }
  line.close('}');
}

void write_json(JsonLine& line, const run::Access& access) {
  start_record(line, "access").field("thread", access.thread).field("time", access.time);
  line.field("kind", name_of(access.kind)).field("device", access.device);
  line.field("granted", access.granted);
  line.field_if(access.kind == AccessKind::peer, "peer", access.peer);
  if (access.kind == AccessKind::range) {
    line.field("address", Address{access.address}).field("size", access.size);
  }
  line.close('}');
}

void write_json(JsonLine& line, const run::HostRegion& region) {
  start_record(line, "host_region").field("process", region.process);
  line.field("kind", name_of(region.kind));
  line.field("start", Address{region.start}).field("end", Address{region.end}).close('}');
}

void write_json(JsonLine& line, const run::HostMemory& memory) {
  start_record(line, "host_memory").field("process", memory.process);
  line.field("canary", Address{memory.canary}).field("stack", Address{memory.stack});
  line.key("ranges").open('[');
  for (const run::HostRange& range : memory.ranges) {
    line.open('[').value(Address{range.start}).value(Address{range.end}).close(']');
  }
  line.close(']').close('}');
}

}  // namespace cudatap
