#include "cmd/faults/rules.h"

#include <fmt/core.h>

#include <map>

#include "cmd/declarations/mangled.h"
#include "cmd/faults/bad_access.h"
#include "cmd/faults/episodes.h"
#include "cmd/faults/hangs.h"
#include "cmd/faults/late_store.h"
#include "cmd/faults/words.h"
#include "cmd/ordering/in_flight.h"
#include "cmd/run_file/graphs.h"
#include "cmd/wording/counts.h"
#include "common/driver/result_name.h"

namespace cudatap::faults {
namespace {

using findings::Finding;

constexpr size_t kLaunchesNamed = 8;
constexpr size_t kRegistersShown = 32;

std::string kind_in_words(const std::string& kind) {
  if (kind == "assertion") return "an assertion failed";
  if (kind == "trap") return "it ran into a trap";
  std::string words = kind;
  std::ranges::replace(words, '_', ' ');
  return "it faulted: " + words;
}

void add_registers(const run::FaultedWarp& warp, const run::FaultedThread& thread,
                   Finding& finding) {
  std::vector<int64_t> values;
  std::string text;
  for (size_t at = 0; at + 4 <= thread.registers.size(); at += 4) {
    uint32_t word = 0;
    std::memcpy(&word, thread.registers.data() + at, sizeof word);
    if (values.size() < kRegistersShown)
      text += fmt::format("{}R{} {:#x}", text.empty() ? "" : ", ", values.size(), word);
    values.push_back(word);
  }
  if (values.empty()) return;
  if (values.size() > kRegistersShown) text += fmt::format("; --json has all {}", values.size());
  finding.evidence.push_back({"registers", text});
  if (warp.stopped_at) {
    finding.evidence.push_back({"", fmt::format("of thread {}, once the warp had run on to {:#06x}",
                                                index_text(thread.thread), *warp.stopped_at)});
  }
  finding.data.emplace_back("registers", std::move(values));
}

class FaultFinder {
 public:
  // `in_flight` is as of its report, in all devices: a call can wait for another than its thread's.
  FaultFinder(const findings::Subject& subject, const Episode& episode,
              std::span<const uint64_t> in_flight)
      : typed_(subject.typed),
        run_(subject.run),
        process_(episode.process),
        period_(episode.period),
        report_(episode.report),
        dump_(episode.dump),
        in_flight_(in_flight) {
    finding_.repeats = episode.repeats;
  }

  // The launch that is known to have faulted is added to `faulted`.
  Finding find(std::vector<uint64_t>& faulted) {
    Launches suspects = gather_in_flight();
    const run::DumpedGrid* grid = faulted_grid();
    bool is_known = suspects.size() == 1 && has_seen_all_;
    if (grid != nullptr) {
      suspects = attribute(*grid, suspects);
      is_known = suspects.size() == 1 && !may_lack_twin();
    }
    if (is_known) faulted.push_back(suspects[0]->n);
    if (is_known || (grid != nullptr && suspects.size() > 1)) name_launch(suspects, finding_);
    if (grid != nullptr) {
      describe(*grid, suspects);
    } else {
      describe_without_dump(suspects, is_known);
    }
    add_report();
    if (dump_ != nullptr) add_dump_evidence(run_, *dump_, finding_);
    return std::move(finding_);
  }

 private:
  const run::DumpedGrid* faulted_grid() const {
    if (dump_ == nullptr) return nullptr;
    const auto grid =
        std::ranges::find_if(dump_->grids, [](const auto& each) { return each.fault.has_value(); });
    return grid != dump_->grids.end() ? &*grid : nullptr;
  }

  // A filter may have left out a running launch of a kernel whose other launches it kept.
  bool may_lack_twin() const {
    const run::Options& options = run_.header.options;
    return !has_seen_all_ && (options.range || options.launch_skip != 0 || options.launch_count);
  }

  bool may_be_part_of_replay(const Launches& nodes) const {
    return run_.launches_seen() != run_.launches.size() && !nodes.empty() &&
           nodes[0]->node != run_file::kNoId &&
           nodes.size() < run_.graphs->all[run_.graphs->nodes[nodes[0]->node].graph].nodes.size();
  }

  // Those that can have been running.
  Launches gather_in_flight() {
    Launches first;
    if (const auto states = unfinished_in(run_, process_, period_)) {
      for (const StreamState& state : *states) {
        has_seen_all_ &= !state.first.empty();
        first.insert(first.end(), state.first.begin(), state.first.end());
        behind_.insert(behind_.end(), state.behind.begin(), state.behind.end());
      }
      if (!has_seen_all_) first.insert(first.end(), behind_.begin(), behind_.end());
      has_seen_all_ &= std::ranges::none_of(
          *states, [this](const StreamState& state) { return may_be_part_of_replay(state.first); });
      return first;
    }
    has_seen_all_ = run_.launches_seen() == run_.launches.size();
    for (const uint64_t n : in_flight_) {
      const run_file::Launch* launch = run_.find_launch(n);
      if (period_.has(*launch)) first.push_back(launch);
    }
    return first;
  }

  // The launches that the fault can be of. A warp does not wait for its store, so by the time of
  // the fault it can be gone, or another can have its place. Then the thread is computed.
  Launches attribute(const run::DumpedGrid& grid, const Launches& running) {
    const run::FaultedWarp& warp = *grid.fault;
    if (!warp.threads.empty()) {
      Launches matches = matches_of(run_, grid, running);
      // A launch that may overlap the one before it begins before that has finished.
      if (matches.empty()) matches = matches_of(run_, grid, behind_);
      const bool is_store = warp.kind == "illegal_address" && warp.access && warp.access->writes;
      if (!is_store || matches.empty() ||
          std::ranges::any_of(warp.threads, bad_address_test(typed_, *matches[0], warp))) {
        return matches;
      }
      may_be_other_warp_ = true;
    }
    Launches candidates = launches_of_kernel(run_, grid.kernel, running);
    if (candidates.empty()) candidates = launches_of_kernel(run_, grid.kernel, behind_);
    computed_ = compute_fault(typed_, candidates, warp);
    return computed_.launches.empty() ? candidates : computed_.launches;
  }

  void describe(const run::DumpedGrid& grid, const Launches& matches) {
    const bool is_computed = !computed_.launches.empty();
    const run::FaultedWarp& warp = is_computed ? computed_.warp : *grid.fault;
    finding_.shows_launch = finding_.launch.has_value();
    finding_.source = line_of(warp.place);
    finding_.summary = kind_in_words(warp.kind);
    if (matches.empty()) {
      finding_.evidence.push_back(
          {"kernel", (grid.kernel.empty() ? "unknown" : declarations::readable_name(grid.kernel)) +
                         ", whose launch is not in the run"});
    } else if (may_lack_twin()) {
      if (matches.size() == 1) name_candidates(matches, finding_);
      const char* basis = is_computed ? "; the thread and the address are computed from "
                                      : "; the address is told against the arguments of ";
      finding_.evidence.push_back(
          {"launch", "it can be one that the filter left out, or " + numbers_text(matches) +
                         (warp.threads.empty() ? "" : basis + std::to_string(matches[0]->n))});
    } else if (matches.size() > 1) {
      finding_.evidence.push_back(
          {"launch", "it can be any of " + numbers_text(matches) +
                         ", which the dump does not tell apart" +
                         (is_computed ? "; the thread and the address are of the first" : "")});
    }
    finding_.data.emplace_back("fault", warp.kind);
    const size_t thread_row = finding_.evidence.size();
    finding_.evidence.push_back(
        {warp.exact ? "instruction" : "stopped at", place_text(warp.place)});
    for (const run::CodePlace& caller : warp.callers)
      finding_.evidence.push_back({"called at", place_text(caller)});
    if (warp.place.offset)
      finding_.data.emplace_back("instruction_offset", int64_t{*warp.place.offset});
    if (!warp.place.instruction.empty())
      finding_.data.emplace_back("instruction", warp.place.instruction);

    if (warp.threads.empty()) return add_exited_warp(warp, matches, thread_row);

    finding_.data.emplace_back("block", index_data(warp.block));
    finding_.data.emplace_back("thread_from", is_computed
                                                  ? (computed_.may_not_run ? "guess" : "code")
                                              : may_be_other_warp_ ? "guess"
                                                                   : "dump");
    const run::FaultedThread* thread =
        explain_access(typed_, matches.empty() ? nullptr : matches[0], warp, finding_);
    // All threads that reach a trap have run it.
    if (thread == nullptr &&
        (warp.threads.size() == 1 || warp.kind == "assertion" || warp.kind == "trap"))
      thread = warp.threads.data();
    std::string who = "block " + index_text(warp.block);
    if (thread != nullptr) {
      who += " thread " + index_text(thread->thread);
      finding_.data.emplace_back("thread", index_data(thread->thread));
    } else {
      who +=
          fmt::format(", one of the threads from {} to {}", index_text(warp.threads.front().thread),
                      index_text(warp.threads.back().thread));
    }
    if (warp.other_warps != 0)
      who += "; " + count_of(warp.other_warps, "other warp") + " faulted too";
    if (is_computed) {
      who += computed_.may_not_run ? ", if the data let it get there" : "";
      who += "; computed from the code, since the warp that faulted had exited";
      if (computed_.may_not_run) finding_.summary.insert(0, "probably ");
    } else if (may_be_other_warp_) {
      who += ", unless that warp has taken the place of one that had exited";
    }
    finding_.evidence.insert(finding_.evidence.begin() + static_cast<ptrdiff_t>(thread_row),
                             {"thread", who});
    if (warp.access && finding_.next_step.empty()) add_unknown_address(warp, thread, matches);
    add_registers(warp, thread != nullptr ? *thread : warp.threads[0], finding_);
    if (finding_.next_step.empty())
      finding_.next_step = warp.place.source.empty()
                               ? "build with -lineinfo for the line; cudatap dump gives the data"
                               : "cudatap dump gives the data as it was at the fault";
  }

  void add_exited_warp(const run::FaultedWarp& warp, const Launches& matches, size_t row) {
    finding_.evidence.insert(
        finding_.evidence.begin() + static_cast<ptrdiff_t>(row),
        {"thread",
         "not known, nor the address: its warp had exited when the GPU noticed the fault"});
    if (!computed_.problem.empty())
      finding_.evidence.push_back({"not computed", computed_.problem});
    if (!warp.place.offset) {
      finding_.next_step = "the core dump tells no more; compute-sanitizer may";
      return;
    }
    finding_.next_step =
        "log each thread's address, which outlasts the fault: " + probe_command(warp, matches);
  }

  std::string probe_command(const run::FaultedWarp& warp, const Launches& matches) const {
    const std::string name = matches.empty() ? "NAME" : run_.kernels[matches[0]->kernel].name;
    return fmt::format("cudatap probe --kernel {} --at {:#x}", name, warp.place.offset.value_or(0));
  }

  void add_unknown_address(const run::FaultedWarp& warp, const run::FaultedThread* thread,
                           const Launches& matches) {
    if (thread != nullptr && thread->address) {
      return finding_.evidence.push_back(
          {"address", fmt::format("{:#x} in {} memory", *thread->address, warp.access->space)});
    }
    const bool is_lost =
        std::ranges::any_of(warp.threads, [](const auto& each) { return !each.address; });
    finding_.evidence.push_back({"address", is_lost
                                                ? "not known: the warp had overwritten it"
                                                : "not known: none of the warp's is plainly bad"});
    finding_.next_step = "log each address before its use: " + probe_command(warp, matches);
  }

  void describe_without_dump(const Launches& suspects, bool is_known) {
    const std::string result = report_ != nullptr ? result_name(report_->result) : "a core dump";
    finding_.shows_launch = is_known;
    finding_.summary =
        is_known ? "it was the only launch in flight at " + result
        : suspects.empty()
            ? "the GPU faulted with " + result + ", and no launch of the run was in flight"
            : fmt::format("the GPU faulted with {}, with {} in flight", result,
                          count_of(suspects.size(), "launch", "launches"));
    std::vector<int64_t> numbers;
    for (const run_file::Launch* launch : suspects)
      numbers.push_back(static_cast<int64_t>(launch->n));
    finding_.data.emplace_back("in_flight", std::move(numbers));
    for (size_t i = 0; !is_known && i < std::min(suspects.size(), kLaunchesNamed); ++i) {
      finding_.related.push_back({.role = "in flight", .launch = suspects[i]->n});
    }
    if (suspects.size() > kLaunchesNamed) {
      finding_.related.push_back({"in flight",
                                  grouped(suspects.size() - kLaunchesNamed) + " more, up to",
                                  suspects.back()->n});
    }
    if (!has_seen_all_)
      finding_.evidence.push_back({"filter", "a launch that it left out may have been in flight"});
    finding_.next_step =
        run_.header.options.crash
            ? "the core dump tells no more; compute-sanitizer may"
            : "record with --crash, for the launch, the thread, the line and the address";
  }

  void add_report() {
    if (report_ == nullptr)
      return finding_.evidence.push_back({"reported", "by no call that cudatap follows"});
    finding_.related.push_back(
        {"reported", fmt::format("by {}, as {}", report_->call, result_name(report_->result)),
         std::nullopt, report_->site.value_or(run_file::kNoId)});
    finding_.data.emplace_back("reported_by", report_->call);
    finding_.data.emplace_back("result", int64_t{report_->result});
  }

  const types::TypedRun& typed_;
  const run_file::Run& run_;
  run::Id process_;
  Period period_;
  const run::Fault* report_;
  const run::CoreDump* dump_;
  std::span<const uint64_t> in_flight_;
  // No launch that a filter left out can have been running.
  bool has_seen_all_ = true;
  Launches behind_;
  ComputedFault computed_;
  bool may_be_other_warp_ = false;
  Finding finding_{.kind = "fault", .certainty = findings::Certainty::certain};
};

// For each. One that no call reported is the only one of its process.
std::vector<std::vector<uint64_t>> in_flight_at(const run_file::Run& run,
                                                const std::vector<Episode>& episodes,
                                                std::span<const uint64_t> unseen) {
  std::vector<ordering::Moment> reports;
  std::map<run::Id, size_t> unreported;
  for (const Episode& episode : episodes) {
    if (episode.report == nullptr) unreported.emplace(episode.process, reports.size());
    reports.push_back({episode.process, episode.report != nullptr ? episode.report->time : 0});
  }
  auto in_flight = ordering::in_flight(run, reports);
  if (unreported.empty()) return in_flight;
  for (const uint64_t n : unseen) {
    const auto found = unreported.find(run.process_of(*run.find_launch(n)));
    if (found != unreported.end()) in_flight[found->second].push_back(n);
  }
  return in_flight;
}

}  // namespace

Endings find(const findings::Subject& subject, findings::Findings& found) {
  const run_file::Run& run = subject.run;
  for (const run::CoreDump& dump :
       run.faults ? std::span(run.faults->dumps) : std::span<run::CoreDump>()) {
    found.unchecked.insert(found.unchecked.end(), dump.problems.begin(), dump.problems.end());
  }
  // By process, the time after its last fault.
  std::vector<Period> rests(run.processes.size());
  const std::vector<Episode> episodes = episodes_of(run);
  Endings endings{.unseen = ordering::not_seen_to_end(run), .has_fault = !episodes.empty()};
  const auto in_flight = in_flight_at(run, episodes, endings.unseen);
  for (size_t i = 0; i < episodes.size(); ++i) {
    const Episode& episode = episodes[i];
    found.all.push_back(FaultFinder(subject, episode, in_flight[i]).find(endings.faulted));
    rests[episode.process].after = episode.period.before;
    rests[episode.process].has_dump &= episode.dump == nullptr;
  }
  find_hangs(subject, rests, endings.unseen, found);
  return endings;
}

}  // namespace cudatap::faults
