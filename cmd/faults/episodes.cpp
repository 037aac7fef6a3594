#include "cmd/faults/episodes.h"

#include <algorithm>

#include "cmd/run_file/timeline.h"

namespace cudatap::faults {
namespace {

// Each takes a pass over its process's launches.
constexpr size_t kMostInProcess = 8;

// By context.
std::vector<uint64_t> times_of_last_launches(const run_file::Run& run) {
  std::vector<uint64_t> times(run.contexts.size());
  for (const run_file::Launch& launch : run.launches) {
    if (!run_file::was_accepted(run, launch)) continue;
    uint64_t& time = times[run.streams[launch.stream].context];
    time = std::max(time, launch.time);
  }
  return times;
}

// By process, rising.
std::vector<std::vector<uint64_t>> times_of_context_ends(const run_file::Run& run) {
  std::vector<std::vector<uint64_t>> times(run.processes.size());
  for (const run::Sync& sync : run.timeline->syncs) {
    if (sync.ends) times[sync.process].push_back(sync.time);
  }
  for (std::vector<uint64_t>& own : times) std::ranges::sort(own);
  return times;
}

// A report has its thread's context, but the call may have waited for the one that faulted before.
bool may_repeat(const run::Fault& earlier, const run::Fault& report,
                const std::vector<uint64_t>& context_ends) {
  const auto end = std::ranges::lower_bound(context_ends, earlier.time);
  return report.result == earlier.result && (end == context_ends.end() || *end > report.time);
}

}  // namespace

std::vector<Episode> episodes_of(const run_file::Run& run) {
  if (!run.faults) return {};
  const std::optional<run::Timeout>& timeout = run.faults->timeout;
  const std::vector<uint64_t> last_launches = times_of_last_launches(run);
  const std::vector<std::vector<uint64_t>> context_ends = times_of_context_ends(run);
  std::vector<std::vector<Episode>> by_process(run.processes.size());
  for (const run::Fault& report : run.faults->reports) {
    // The dump of a hung kernel ends its context too.
    if (timeout && report.time >= timeout->time) continue;
    const run::Id process = run.threads[report.thread].process;
    std::vector<Episode>& own = by_process[process];
    const uint64_t after = own.empty() ? 0 : own.back().report->time;
    if (own.empty() || (last_launches[report.context] > after && own.size() < kMostInProcess &&
                        !may_repeat(*own.back().report, report, context_ends[process]))) {
      own.push_back({process, &report, nullptr, {after, report.time, false}});
    } else if (run.contexts[report.context].device) {
      ++own.back().repeats;
    }
  }
  for (const run::CoreDump& dump : run.faults->dumps) {
    const bool is_of_timeout = timeout && dump.time.value_or(UINT64_MAX) >= timeout->time;
    if (is_of_timeout &&
        std::ranges::none_of(dump.grids, [](const auto& grid) { return grid.fault.has_value(); }))
      continue;
    std::vector<Episode>& own = by_process[dump.process];
    if (own.empty()) own.push_back({dump.process});
    // Only a process's first dump is kept.
    Episode& episode = is_of_timeout ? own.back() : own.front();
    episode.dump = &dump;
    episode.period.has_dump = true;
  }
  std::vector<Episode> all;
  for (const std::vector<Episode>& own : by_process) all.insert(all.end(), own.begin(), own.end());
  return all;
}

}  // namespace cudatap::faults
