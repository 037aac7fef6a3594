#include "cmd/faults/hangs.h"

#include <fmt/core.h>

#include <csignal>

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

std::string ending_text(const run_file::Run& run) {
  const std::string ending = run_file::ending_of(run.end);
  return "the program ended" + (ending.empty() ? "" : " with " + ending);
}

// As by someone who had waited long enough. A shell passes the signal on as an exit code.
bool was_interrupted(const run::End& end) {
  constexpr std::array kSignals = {SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGALRM, SIGTERM, SIGXCPU};
  return std::ranges::count(kSignals, end.signal.value_or(end.exit_code.value_or(0) - 128)) != 0;
}

// Without a table of progress, the run knows only what the program's own calls saw.
void add_unseen(const run_file::Run& run, const Launches& unseen, findings::Findings& found) {
  if (unseen.empty()) return;
  const std::string what =
      fmt::format("no call saw the end of {} {}", unseen.size() == 1 ? "launch" : "launches",
                  numbers_text(unseen));
  if (!was_interrupted(run.end))
    return found.unchecked.push_back("whether the last work faulted or hung: " + what);
  Finding finding{.kind = "unfinished",
                  .summary = fmt::format("{}, and {}", ending_text(run), what),
                  .next_step = "if it hangs, record with --timeout, which names the launch",
                  .shows_launch = unseen.size() == 1};
  name_launch(unseen, finding);
  for (const run_file::Launch* launch :
       std::span(unseen).first(std::min(unseen.size(), kGroupsShown))) {
    if (unseen.size() > 1) finding.related.push_back({.role = "in flight", .launch = launch->n});
  }
  found.all.push_back(std::move(finding));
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
  HangFinder(const run_file::Run& run, const run::CoreDump* dump, findings::Findings& found)
      : run_(run), timeout_(run.faults->timeout), dump_(dump), found_(found) {}

  void add(const StreamState& state) {
    if (state.has_ended) return found_.all.push_back(start(state, state.first, "had not finished"));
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
    const bool is_certain = timeout_ && !state.has_ended && stood_still(*timeout_);
    Finding finding{.kind = is_certain ? "hang" : "unfinished",
                    .certainty = is_certain ? Certainty::certain : Certainty::suspicion,
                    .shows_launch = launches.size() == 1};
    name_launch(launches, finding);
    finding.summary =
        fmt::format("{} {} when {}",
                    launches.empty()      ? "a launch that the filter left out"
                    : launches.size() > 1 ? "a graph"
                                          : "it",
                    what,
                    state.has_ended ? "its context or process ended"
                    : timeout_ ? "cudatap ended the program, after " + seconds_text(timeout_->time)
                               : ending_text(run_));
    if (launches.size() > 1)
      finding.evidence.push_back({"launch", "it can be any of " + numbers_text(launches)});
    finding.evidence.push_back(
        {"stream", fmt::format("{}, with {} behind this one", state.stream,
                               count_of(state.behind.size(), "launch", "launches"))});
    finding.data.emplace_back("stream", int64_t{state.stream});
    if (timeout_ && !state.has_ended)
      finding.evidence.push_back(
          {"progress", "no launch or graph had finished for " + seconds_text(timeout_->idle)});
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

void find_hangs(const findings::Subject& subject, const std::vector<Period>& periods,
                std::span<const uint64_t> not_seen_to_end, findings::Findings& found) {
  const run_file::Run& run = subject.run;
  bool has_live_work = false;
  std::vector<bool> is_followed(run.processes.size());
  for (const run::Process& process : run.processes) {
    const Period& period = periods[process.id];
    const auto states = unfinished_in(run, process.id, period);
    if (!states) continue;
    is_followed[process.id] = true;
    HangFinder finder(run, period.has_dump ? run_file::core_dump_of(run, process.id) : nullptr,
                      found);
    for (const StreamState& state : *states) {
      // After a fault, what a filter left out stays unfinished too.
      if (period.after != 0 && state.first.empty() && state.behind.empty()) continue;
      finder.add(state);
      has_live_work |= !state.has_ended;
    }
    finder.finish();
  }
  Launches unseen;
  for (const uint64_t n : not_seen_to_end) {
    const run_file::Launch* launch = run.find_launch(n);
    const run::Id process = run.process_of(*launch);
    if (!is_followed[process] && run.processes[process].syncs && periods[process].has(*launch))
      unseen.push_back(launch);
  }
  add_unseen(run, unseen, found);
  const bool has_seen_all = unseen.empty();
  if (!run.faults || !run.faults->timeout || has_live_work) return;
  const std::optional<run::Timeout>& timeout = run.faults->timeout;
  found.all.push_back(
      {.kind = "timeout",
       .summary = "cudatap ended the program after " + seconds_text(timeout->time) +
                  (has_seen_all ? ", with no launch under way" : ""),
       .next_step =
           has_seen_all
               ? "it was busy or waiting on the host, or for a copy: look at it with gdb or py-spy"
               : "see the run's notes for why its launches were not followed"});
}

}  // namespace cudatap::faults
