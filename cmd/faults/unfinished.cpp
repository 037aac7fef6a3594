#include "cmd/faults/unfinished.h"

#include <map>
#include <set>

#include "cmd/run_file/graphs.h"

namespace cudatap::faults {
namespace {

using run_file::kNoId;
using run_file::Launch;
using run_file::Run;

bool are_one_replay(const Run& run, const Launch& one, const Launch& other) {
  return one.node != kNoId && other.node != kNoId &&
         &run_file::replay_of(run, one) == &run_file::replay_of(run, other);
}

// The bytes between parameters mean nothing.
bool has_params(const Run& run, const Launch& launch, Bytes dumped) {
  const auto& layout = run.kernels[launch.kernel].params;
  return !layout || std::ranges::all_of(*layout, [&](const run::Parameter& each) {
    return each.offset + each.size <= dumped.size() &&
           std::ranges::equal(dumped.subspan(each.offset, each.size),
                              launch.params().bytes.subspan(each.offset, each.size));
  });
}

}  // namespace

std::optional<std::vector<StreamState>> unfinished_in(const Run& run, run::Id process,
                                                      const Period& period) {
  if (!run.faults) return std::nullopt;
  bool is_followed = false;
  std::map<run::Id, std::pair<run::Unfinished, StreamState>> streams;
  std::set<run::Id> stale;
  uint64_t lowest = UINT64_MAX;
  uint64_t beyond = 0;
  for (const run::Progress& progress : run.faults->progress) {
    if (run.contexts[progress.context].process != process) continue;
    is_followed = true;
    for (const run::Unfinished& each : progress.unfinished) {
      streams[each.stream] = {
          each, {.stream = each.stream, .from = each.from, .has_ended = progress.ended}};
      if (progress.at_dump && !period.has_dump) stale.insert(each.stream);
      lowest = std::min(lowest, each.from);
      beyond = std::max(beyond, each.before);
    }
  }
  if (!is_followed) return std::nullopt;
  const auto start = std::ranges::lower_bound(run.launches, lowest, {}, &Launch::n);
  for (const Launch& launch : std::span(start, run.launches.end())) {
    if (launch.n >= beyond && stale.empty()) break;
    const auto found = streams.find(launch.stream);
    if (found == streams.end() || !period.has(launch) ||
        (launch.result && !run_file::was_accepted(run, launch)))
      continue;
    if (stale.contains(launch.stream)) return std::nullopt;
    auto& [range, state] = found->second;
    if (launch.n < range.from || launch.n >= range.before) continue;
    const bool is_first = state.behind.empty() &&
                          (state.first.empty() || are_one_replay(run, *state.first[0], launch));
    (is_first ? state.first : state.behind).push_back(&launch);
  }
  const bool is_filtered = run.launches_seen() > run.launches.size();
  std::vector<StreamState> states;
  for (auto& entry : streams) {
    StreamState& state = entry.second.second;
    // Unless the numbers leave no room for it, a launch that was left out may stand before them.
    if (is_filtered && !state.first.empty()) {
      const auto from = std::ranges::lower_bound(run.launches, state.from, {}, &Launch::n);
      if (static_cast<uint64_t>(state.first[0] - &*from) != state.first[0]->n - state.from) {
        state.behind.insert(state.behind.begin(), state.first.begin(), state.first.end());
        state.first.clear();
      }
    }
    if ((is_filtered && !stale.contains(entry.first)) || !state.first.empty())
      states.push_back(std::move(state));
  }
  return states;
}

Launches launches_of_kernel(const Run& run, const std::string& name, Launches launches) {
  std::erase_if(launches, [&](const Launch* launch) {
    return !name.empty() && run.kernels[launch->kernel].name != name;
  });
  return launches;
}

Launches matches_of(const Run& run, const run::DumpedGrid& grid, const Launches& launches) {
  Launches matches;
  std::ranges::copy_if(launches_of_kernel(run, grid.kernel, launches), std::back_inserter(matches),
                       [&](const Launch* launch) {
                         const run::Kernel& kernel = run.kernels[launch->kernel];
                         const bool has_sizes =
                             (kernel.banks && kernel.banks->blocks_are_clusters) ||
                             (launch->grid == grid.grid && launch->block == grid.block);
                         return has_sizes && has_params(run, *launch, grid.params);
                       });
  return matches;
}

}  // namespace cudatap::faults
