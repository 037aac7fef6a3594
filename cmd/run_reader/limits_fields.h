// Reads the records of limits. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/assembler.h"
#include "cmd/run_file/limits.h"
#include "cmd/run_reader/json_fields.h"

namespace cudatap::run_file {

inline void add_limits_record(std::string_view type, Fields& fields, Assembler& assembler) {
  if (type == "device") {
    run::Device device;
    fields.required("context", device.context);
    fields.required("pageable_memory_access", device.pageable_memory_access);
    add_limits(assembler.run(), device);
  } else if (type == "limits") {
    run::LaunchLimits limits;
    fields.required("thread", limits.thread);
    fields.optional("launch", limits.launch);
    for (size_t i = 0; i < limits.values.all.size(); ++i) {
      fields.optional(kNames<Limit>[i], limits.values.all[i]);
    }
    add_limits(assembler.run(), limits);
  } else if (type == "access") {
    run::Access access;
    fields.required("thread", access.thread);
    fields.required("time", access.time);
    fields.required("kind", access.kind);
    fields.required("device", access.device);
    fields.required("granted", access.granted);
    if (access.kind == AccessKind::peer) fields.required("peer", access.peer);
    if (access.kind == AccessKind::range) {
      fields.required("address", access.address);
      fields.required("size", access.size);
    }
    add_limits(assembler.run(), access);
  } else if (type == "host_region") {
    run::HostRegion region;
    fields.required("process", region.process);
    fields.required("kind", region.kind);
    fields.required("start", region.start);
    fields.required("end", region.end);
    add_limits(assembler.run(), region);
  }
}

}  // namespace cudatap::run_file
