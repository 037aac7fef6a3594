#include "cmd/faults/hangs.h"

#include <fmt/core.h>

#include "cmd/faults/words.h"
#include "cmd/wording/counts.h"

namespace cudatap::faults {
namespace {

using findings::Certainty;
using findings::Finding;

constexpr uint64_t kSecond = 1'000'000'000;
constexpr size_t kGroupsShown = 6;

std::string seconds_text(uint64_t time) {
  return fmt::format("{:.1f} s", static_cast<double>(time) / kSecond);
}

// Else the program may only be slow.
bool stood_still(const run::Timeout& timeout) {
  return timeout.idle >= std::min(kSecond, timeout.time / 2);
}

void add_warps(const run::DumpedGrid& grid, Finding& finding) {
  uint64_t shown = 0;
  for (const run::ThreadGroup& group :
       std::span(grid.groups).first(std::min(grid.groups.size(), kGroupsShown))) {
    finding.evidence.push_back(
        {count_of(group.threads, "thread"),
         fmt::format("{}  ({}in {}; block {} thread {}{})",
                     place_text(group.barrier.value_or(group.place)),
                     group.barrier ? "waiting there or just past it, " : "",
                     count_of(group.warps, "warp"), index_text(group.block),
                     index_text(group.thread), group.threads > 1 ? " is the first" : "")});
    shown += group.threads;
  }
  if (shown < grid.threads)
    finding.evidence.push_back({count_of(grid.threads - shown, "thread"), "elsewhere"});
  finding.data.emplace_back("threads", static_cast<int64_t>(grid.threads));
  if (grid.groups.empty()) return;
  // The others wait for these.
  const auto busy = std::ranges::find_if(grid.groups, [](auto& each) { return !each.barrier; });
  finding.source = line_of(busy != grid.groups.end() ? busy->place : *grid.groups[0].barrier);
}

class HangFinder {
 public:
  HangFinder(const run_file::Run& run, run::Id process, findings::Findings& found)
      : run_(run),
        timeout_(run.faults->timeout),
        dump_(run_file::core_dump_of(run, process)),
        found_(found) {}

  void add(const StreamState& state) {
    bool is_running = false;
    const Launches& candidates = state.first.empty() ? state.behind : state.first;
    for (const run::DumpedGrid& grid :
         dump_ != nullptr ? std::span(dump_->grids) : std::span<const run::DumpedGrid>()) {
      const Launches matches = matches_of(run_, grid, candidates);
      if (matches.empty() || grid.threads == 0) continue;
      is_running = has_running_ = true;
      Finding finding = start(state, matches, "was still running");
      add_warps(grid, finding);
      finding.next_step =
          "see what the threads wait for: cudatap probe --at OFFSET --first 10 logs what they load";
      add_dump_evidence(run_, *dump_, finding);
      found_.all.push_back(std::move(finding));
      // Equal launches in two streams cannot be told apart.
      if (state.first.size() <= 1) break;
    }
    if (is_running) return;
    const bool has_seen_all = dump_ != nullptr && dump_->problems.empty() && !state.first.empty();
    Finding finding =
        start(state, state.first,
              has_seen_all ? "was not running, and had not finished" : "had not finished");
    if (has_seen_all) {
      finding.next_step = "see what it waits for: an event, a host function, or room on the GPU";
      waiting_.push_back(found_.all.size());
    } else if (!timeout_) {
      finding.next_step = "if it hangs, record with --timeout, which tells where its warps stand";
    }
    found_.all.push_back(std::move(finding));
  }

  // Beside a launch that hangs, one that has not begun may be only a consequence.
  void finish() {
    for (const size_t index : has_running_ ? waiting_ : std::vector<size_t>()) {
      found_.all[index].kind = "unfinished";
      found_.all[index].certainty = Certainty::suspicion;
    }
  }

 private:
  Finding start(const StreamState& state, const Launches& launches, const char* what) const {
    const bool is_certain = timeout_ && stood_still(*timeout_);
    Finding finding{.kind = is_certain ? "hang" : "unfinished",
                    .certainty = is_certain ? Certainty::certain : Certainty::suspicion,
                    .shows_launch = true};
    if (!launches.empty()) finding.launch = launches[0]->n;
    finding.summary =
        fmt::format("{} {} when {}",
                    launches.empty()      ? "a launch that the filter left out"
                    : launches.size() > 1 ? "its graph"
                                          : "it",
                    what,
                    timeout_ ? "cudatap ended the program, after " + seconds_text(timeout_->time)
                             : "the program got " + run_file::ending_of(run_.end));
    if (launches.size() > 1)
      finding.evidence.push_back({"launch", "it can be any of " + numbers_text(launches)});
    finding.evidence.push_back(
        {"stream", fmt::format("{}, with {} behind this one", state.stream,
                               count_of(state.behind.size(), "launch", "launches"))});
    finding.data.emplace_back("stream", int64_t{state.stream});
    if (timeout_)
      finding.evidence.push_back(
          {"progress", "no launch had finished for " + seconds_text(timeout_->idle)});
    return finding;
  }

  const run_file::Run& run_;
  const std::optional<run::Timeout>& timeout_;
  const run::CoreDump* dump_;
  findings::Findings& found_;
  bool has_running_ = false;
  // Into the findings.
  std::vector<size_t> waiting_;
};

}  // namespace

void find_hangs(const findings::Subject& subject, const std::vector<bool>& faulted,
                findings::Findings& found) {
  const run_file::Run& run = subject.run;
  const std::optional<run::Timeout>& timeout = run.faults->timeout;
  if (!timeout && !run.end.signal) return;
  const size_t before = found.all.size();
  bool has_seen_all = true;
  for (const run::Process& process : run.processes) {
    if (faulted[process.id]) continue;
    const auto states = unfinished_in(run, process.id);
    has_seen_all &= states || std::ranges::none_of(run.launches, [&](const auto& launch) {
                      return run.process_of(launch) == process.id;
                    });
    HangFinder finder(run, process.id, found);
    for (const StreamState& state : states.value_or(std::vector<StreamState>())) finder.add(state);
    finder.finish();
  }
  if (!timeout || found.all.size() > before) return;
  found.all.push_back(
      {.kind = "timeout",
       .summary = "cudatap ended the program after " + seconds_text(timeout->time) +
                  (has_seen_all ? ", with no launch unfinished" : ""),
       .next_step =
           has_seen_all
               ? "it was busy or waiting on the host, or for a copy: look at it with gdb or py-spy"
               : "see the run's notes for why its launches were not followed"});
}

}  // namespace cudatap::faults
