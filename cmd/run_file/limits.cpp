#include "cmd/run_file/limits.h"

#include "cmd/run_file/tables.h"
#include "cmd/run_file/timeline.h"

namespace cudatap::run_file {
namespace {

// Null where they are not wanted.
Limits* limits_to_fill(Run& run) {
  return run.timeline ? &made_if_absent(run.limits) : nullptr;
}

}  // namespace

void add_limits(Run& run, const run::Device& device) {
  look_up(run.contexts, device.context, "context");
  if (Limits* all = limits_to_fill(run)) {
    all->pageable_memory_access[device.context] = device.pageable_memory_access;
  }
}

void add_limits(Run& run, const run::LaunchLimits& limits) {
  look_up(run.threads, limits.thread, "thread");
  Limits* all = limits_to_fill(run);
  if (all == nullptr) return;
  if (limits.launch) {
    all->of_launches[*limits.launch] = limits.values;
    return;
  }
  const auto last = all->last_uncaptured.find(limits.thread);
  if (last == all->last_uncaptured.end()) {
    throw Error("it names no launch, and no capture has rejected one of its thread");
  }
  all->uncaptured[last->second].limits = limits.values;
}

void add_limits(Run& run, const run::Access& access) {
  look_up(run.threads, access.thread, "thread");
  if (access.size > UINT64_MAX - access.address) {
    throw Error("the range reaches past the last address");
  }
  if (Limits* all = limits_to_fill(run)) {
    all->access_changes.push_back({run.timeline->steps.size(), access});
  }
}

void add_limits(Run& run, const run::HostRegion& region) {
  look_up(run.processes, region.process, "process");
  if (region.start >= region.end) throw Error("a range of host memory ends before it starts");
  if (Limits* all = limits_to_fill(run)) all->host_regions.push_back(region);
}

void add_uncaptured(Run& run, const Launch& launch) {
  if (Limits* all = limits_to_fill(run)) {
    all->last_uncaptured[launch.thread] = all->uncaptured.size();
    all->uncaptured.push_back({launch});
  }
}

const Limits& limits_of(const Run& run) {
  static const Limits kNoLimits;
  return run.limits ? *run.limits : kNoLimits;
}

}  // namespace cudatap::run_file
