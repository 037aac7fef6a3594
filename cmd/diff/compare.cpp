#include "cmd/diff/compare.h"

#include <fmt/core.h>

#include <unordered_map>

#include "cmd/diff/blind_spots.h"
#include "cmd/diff/code_comparison.h"
#include "cmd/diff/content_comparer.h"
#include "cmd/diff/counterparts.h"
#include "cmd/diff/description.h"
#include "cmd/diff/excuses.h"
#include "cmd/diff/graph_buffers.h"
#include "cmd/diff/launch_comparer.h"
#include "cmd/diff/notes.h"
#include "cmd/diff/step_observer.h"
#include "cmd/run_file/both.h"
#include "cmd/run_file/sites.h"
#include "cmd/wording/counts.h"

namespace cudatap::diff {
namespace {

// Runs with nothing in common would otherwise give a group for each launch.
constexpr size_t kMostGroups = 1000;

Difference first_of_group(const Side& a, const Side& b, Step step, const Mismatches& mismatches,
                          const ContentComparer& contents) {
  Difference difference;
  if (step.a != kNoId) difference.a = a.launch(step.a).n;
  if (step.b != kNoId) difference.b = b.launch(step.b).n;
  difference.kernel = step.a != kNoId ? a.kernel_name_of(step.a) : b.kernel_name_of(step.b);
  for (const Mismatch& mismatch : mismatches.kept()) {
    difference.changes.push_back(mismatch.subject >= Aspect::code
                                     ? contents.describe(step, mismatch)
                                     : describe(a, b, step, mismatch));
  }
  for (const auto& [side, index] : {std::pair(&a, step.a), std::pair(&b, step.b)}) {
    if (index == kNoId || !difference.called_from.empty()) continue;
    difference.called_from = run_file::called_from(side->run(), side->launch(index).site);
  }
  difference.more_changes = mismatches.count() - mismatches.kept().size();
  return difference;
}

StepResult result_of(const Side& a, const Side& b, Step step, const Findings& findings,
                     const Descent& descent, const ContentComparer& contents) {
  StepResult result{.is_inherited = findings.mismatches.count() > 0 && descent.is_inherited,
                    .has_ignored = findings.ignored.counts != Ignored().counts};
  if (step.a != kNoId) result.a = &a.launch(step.a);
  if (step.b != kNoId) result.b = &b.launch(step.b);
  if (findings.mismatches.count() > 0 && !descent.is_inherited) {
    result.difference = first_of_group(a, b, step, findings.mismatches, contents);
    result.difference->origin = descent.origin;
  }
  return result;
}

KernelPairs compare_launches(const Side& a, const Side& b, const Options& options, Excuses& excuses,
                             Comparison& result) {
  AllocationPairing pairing(a.run(), b.run());
  const Counterparts counterparts = find_counterparts(a, b, pairing);
  const std::vector<Step>& steps = counterparts.steps;
  for (const Step step : steps) {
    for_each_pointer_pair(a, b, step, [&](Id x, Id y) { pairing.expect_use(x, y); });
  }
  GraphBuffers graph_buffers(a, b, pairing);
  LaunchComparer comparer(a, b, pairing, options);
  ContentComparer contents(a, b, pairing, options);
  excuses.prepare(steps);
  std::unordered_map<uint64_t, size_t> groups;
  std::unordered_map<uint64_t, uint64_t> launches_by_kernels;
  Totals& totals = result.totals;
  uint64_t in_doubt = 0;
  for (const Step step : steps) {
    graph_buffers.enter(step);
    for_each_pointer_pair(a, b, step, [&](Id x, Id y) { pairing.pass_use(x, y); });
    Findings& findings = comparer.compare(step);
    contents.compare(step, findings);
    excuses.apply(step, findings);
    const Descent descent = contents.settle(step, findings);
    if (options.observer != nullptr) {
      options.observer->observe(result_of(a, b, step, findings, descent, contents));
    }
    totals.pointers_matched += findings.pointers_matched;
    totals.addresses_not_compared += findings.addresses_not_compared;
    totals.ignored += findings.ignored;
    in_doubt += findings.has_doubtful_padding ? 1 : 0;
    const uint64_t kernel_a = step.a != kNoId ? a.kernel_key(a.launch(step.a)) : 0;
    const uint64_t kernel_b = step.b != kNoId ? b.kernel_key(b.launch(step.b)) : 0;
    if (step.is_pair()) ++totals.compared;
    if (kernel_a == kernel_b) {
      ++launches_by_kernels[uint64_t{a.launch(step.a).kernel} << 32 | b.launch(step.b).kernel];
    }
    if (findings.mismatches.count() == 0) {
      totals.same += step.is_pair() ? 1 : 0;
      continue;
    }
    if (descent.is_inherited) {
      ++totals.inherited;
      continue;
    }
    const uint64_t key = mix(mix(findings.mismatches.places(), kernel_a), kernel_b);
    if (const auto group = groups.find(key); group != groups.end()) {
      ++result.differences[group->second].count;
    } else if (groups.size() < kMostGroups) {
      groups.emplace(key, result.differences.size());
      result.differences.push_back(first_of_group(a, b, step, findings.mismatches, contents));
      result.differences.back().origin = descent.origin;
    } else {
      ++totals.ungrouped;
    }
  }
  const uint64_t beyond = totals.launches_a + totals.launches_b - counterparts.left_out -
                          steps.size() - totals.compared;
  if (beyond > 0) {
    result.notes.push_back(fmt::format("not compared: {} after the other recording stopped",
                                       count_of(beyond, "launch", "launches")));
  }
  if (counterparts.unordered > 0) {
    result.notes.push_back(
        fmt::format("not compared: the order of {}, which threads shared out differently",
                    count_of(counterparts.unordered, "launch", "launches")));
  }
  if (in_doubt > 0) {
    result.unseen.push_back(fmt::format(
        "in {}, bits differ that are padding by one run's types, but the other run has no types "
        "and other code; build both with -g, or give --signature",
        count_of(in_doubt, "launch", "launches")));
  }
  note_unlike_buffers(a.run(), b.run(), pairing, result);
  note_graphs(a, b, steps, result);
  contents.finish(result);
  KernelPairs kernels;
  for (const auto& [ids, launches] : launches_by_kernels) {
    kernels[{static_cast<Id>(ids >> 32), static_cast<Id>(ids)}] = launches;
  }
  return kernels;
}

void compare_endings(const run::End& a, const run::End& b, Comparison& result) {
  const std::string of_a = run_file::ending_of(a);
  const std::string of_b = run_file::ending_of(b);
  if (of_a.empty() || of_b.empty()) {
    result.notes.emplace_back("not compared: how the program ended, which a run did not see");
  } else if (of_a != of_b) {
    result.differences.push_back({.changes = {{ChangeKind::exit, "exit", of_a, of_b}}});
  } else if (a.exit_code != 0) {
    result.notes.push_back("both programs ended with " + of_a);
  }
}

uint64_t launches_taken(const run_file::Run& run, const Options& options) {
  if (!options.rank) return run.launches.size();
  std::vector<bool> taken;
  taken.reserve(run.processes.size());
  for (const run::Process& process : run.processes) taken.push_back(options.takes(process));
  return std::ranges::count_if(run.launches,
                               [&](const auto& launch) { return taken[run.process_of(launch)]; });
}

// The two sets of options differ in their ranks at most.
Comparison compare_sides(const types::TypedRun& a, const Options& options, const types::TypedRun& b,
                         const Options& options_of_b) {
  Comparison result;
  result.totals.launches_a = launches_taken(a.run(), options);
  result.totals.launches_b = launches_taken(b.run(), options_of_b);
  const std::string filter_a = run_file::filter_of(a.run().header.options);
  const std::string filter_b = run_file::filter_of(b.run().header.options);
  if (filter_a != filter_b) {
    result.unseen.push_back(fmt::format(
        "the runs were recorded with different filters ({} for {}, {} for {}); record both with "
        "the same",
        filter_a.empty() ? "none" : filter_a, a.run().path, filter_b.empty() ? "none" : filter_b,
        b.run().path));
    return result;
  }
  result.unseen = blind_spots(a.run());
  if (&a != &b) std::ranges::move(blind_spots(b.run()), std::back_inserter(result.unseen));
  if (result.unseen.empty() && result.totals.launches_a + result.totals.launches_b == 0) {
    result.unseen.emplace_back("neither rank has a launch");
  }
  const auto [side_a, side_b] = run_file::both(
      a.run().launches.size(), [&] { return Side(a, b, options); },
      [&] { return Side(b, a, options_of_b); });
  Excuses excuses(side_a, side_b, options);
  compare_code(a, b, compare_launches(side_a, side_b, options, excuses, result), result);
  compare_endings(a.run().end, b.run().end, result);
  excuses.finish(result);
  note_ignored(result.totals.ignored, result);
  note_runs(a.run(), b.run(), result);
  if (!result.differences.empty() || (options.strict && !result.code_changes.empty())) {
    result.verdict = Verdict::different;
  } else if (result.unseen.empty()) {
    result.verdict = Verdict::same;
  }
  return result;
}

}  // namespace

Comparison compare(const types::TypedRun& a, const types::TypedRun& b, const Options& options) {
  return compare_sides(a, options, b, options);
}

Comparison compare_ranks(const types::TypedRun& a, const std::string& rank_a,
                         const types::TypedRun& b, const std::string& rank_b, Options options) {
  Options options_of_b = options;
  options.rank = rank_a;
  options_of_b.rank = rank_b;
  return compare_sides(a, options, b, options_of_b);
}

}  // namespace cudatap::diff
