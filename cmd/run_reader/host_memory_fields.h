// Reads the records of host memory. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/host_memory.h"
#include "cmd/run_reader/json_fields.h"

namespace cudatap::run_file {

inline void add_host_memory_record(std::string_view type, Fields& fields, Run& run) {
  if (type != "host_memory") return;
  run::HostMemory record;
  std::vector<std::vector<uint64_t>> ranges;
  fields.required("process", record.process);
  fields.required("canary", record.canary);
  fields.required("stack", record.stack);
  fields.required("ranges", ranges);
  for (const std::vector<uint64_t>& range : ranges) {
    if (range.size() != 2) throw Error("a range of host memory is not a start and an end");
    record.ranges.push_back({range[0], range[1]});
  }
  add_host_memory(run, record);
}

}  // namespace cudatap::run_file
