#include "cmd/run_file/host_memory.h"

#include "cmd/run_file/tables.h"
#include "common/base/error.h"

namespace cudatap::run_file {
namespace {

std::vector<run::HostRange> united(std::vector<run::HostRange> ranges) {
  std::ranges::sort(ranges, {}, &run::HostRange::start);
  std::vector<run::HostRange> apart;
  for (const run::HostRange& range : ranges) {
    if (!apart.empty() && range.start <= apart.back().end) {
      apart.back().end = std::max(apart.back().end, range.end);
    } else {
      apart.push_back(range);
    }
  }
  return apart;
}

}  // namespace

const run::HostRange* HostMemory::OfProcess::range_of(uint64_t address) const {
  const auto range = std::ranges::upper_bound(ranges, address, {}, &run::HostRange::end);
  return range != ranges.end() && range->start <= address ? &*range : nullptr;
}

void add_host_memory(Run& run, const run::HostMemory& record) {
  look_up(run.processes, record.process, "process");
  made_if_absent(run.host_memory).processes.resize(run.processes.size());
  HostMemory::OfProcess& memory = run.host_memory->processes[record.process];
  memory.canary = record.canary;
  memory.stack = record.stack;
  for (const run::HostRange& range : record.ranges) {
    if (range.start >= range.end) throw Error("a range of host memory ends before it starts");
    memory.ranges.push_back(range);
  }
}

void finish_host_memory(Run& run) {
  if (!run.host_memory) return;
  run.host_memory->processes.resize(run.processes.size());
  for (HostMemory::OfProcess& memory : run.host_memory->processes) {
    memory.ranges = united(std::move(memory.ranges));
  }
}

const HostMemory::OfProcess& host_memory_of(const Run& run, const Launch& launch) {
  static const HostMemory::OfProcess kUnknown;
  return run.host_memory ? run.host_memory->processes[run.process_of(launch)] : kUnknown;
}

}  // namespace cudatap::run_file
