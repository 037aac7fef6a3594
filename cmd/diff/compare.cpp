#include "cmd/diff/compare.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <unordered_map>

#include "cmd/diff/blind_spots.h"
#include "cmd/diff/content_comparer.h"
#include "cmd/diff/counterparts.h"
#include "cmd/diff/description.h"
#include "cmd/diff/excuses.h"
#include "cmd/diff/graph_buffers.h"
#include "cmd/diff/graph_notes.h"
#include "cmd/diff/launch_comparer.h"
#include "cmd/diff/step_observer.h"
#include "cmd/run_file/both.h"
#include "cmd/run_file/sites.h"
#include "cmd/wording/counts.h"

namespace cudatap::diff {
namespace {

// Runs with nothing in common would otherwise give a group for each launch.
constexpr size_t kMostGroups = 1000;

// How often each kernel of A stood against each of B of the same name.
using KernelPairs = std::map<std::pair<Id, Id>, uint64_t>;

Difference first_of_group(const Side& a, const Side& b, Step step, const Mismatches& mismatches,
                          const ContentComparer& contents) {
  Difference difference;
  if (step.a != kNoId) difference.a = a.launch(step.a).n;
  if (step.b != kNoId) difference.b = b.launch(step.b).n;
  difference.kernel = step.a != kNoId ? a.typed().kernel_name(a.launch(step.a).kernel)
                                      : b.typed().kernel_name(b.launch(step.b).kernel);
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

// Such a pair is a buffer that changed, or two that changed places, and nothing tells which.
void note_unlike_buffers(const run_file::Run& a, const run_file::Run& b,
                         const AllocationPairing& pairing, Comparison& result) {
  const auto shape = [](const run::Allocation& allocation) {
    return fmt::format("{}, {}", name_of(allocation.kind), count_of(allocation.size, "byte"));
  };
  uint64_t count = 0;
  std::string first;
  for (const run::Allocation& x : a.allocations) {
    if (pairing.is_fixed_in_a(x.id) || pairing.partner_in_b(x.id) == kNoId) continue;
    const run::Allocation& y = b.allocations[pairing.partner_in_b(x.id)];
    if ((x.kind == y.kind && x.size == y.size) || count++ > 0) continue;
    first = fmt::format("allocation {} of A ({}) is allocation {} of B ({})", x.id, shape(x), y.id,
                        shape(y));
  }
  if (count == 0) return;
  result.notes.push_back(fmt::format(
      "{} in kind or size{} {}",
      count_of(count, "buffer paired at first use differs", "buffers paired at first use differ"),
      count == 1 ? ":" : "; the first:", first));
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

void compare_code(const types::TypedRun& a, const types::TypedRun& b, const KernelPairs& kernels,
                  Comparison& result) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, size_t> changes;
  std::set<std::string_view> unhashed;
  std::set<std::string_view> of_two_kinds;
  std::set<std::string_view> parents;
  for (const auto& [ids, launches] : kernels) {
    const run::Kernel& x = a.run().kernels[ids.first];
    const run::Kernel& y = b.run().kernels[ids.second];
    const std::string& name = a.kernel_name(x.id);
    if (x.launches_kernels || y.launches_kernels) parents.insert(name);
    if (x.code.empty() || y.code.empty()) {
      unhashed.insert(name);
    } else if ((a.run().modules[x.module].source == CodeSource::ptx) !=
               (b.run().modules[y.module].source == CodeSource::ptx)) {
      of_two_kinds.insert(name);
    } else if (x.code != y.code) {
      const auto [entry, is_new] = changes.try_emplace({name, x.code, y.code}, changes.size());
      if (is_new) result.code_changes.push_back({name, x.code, y.code});
      result.code_changes[entry->second].launches += launches;
    }
  }
  if (!unhashed.empty()) {
    result.notes.push_back(fmt::format("not compared: the code of {}, of which a run has no hash",
                                       count_of(unhashed.size(), "kernel")));
  }
  if (!of_two_kinds.empty()) {
    result.notes.push_back(
        fmt::format("not compared: the code of {}, of which one run saw only the PTX",
                    count_of(of_two_kinds.size(), "kernel")));
  }
  if (!parents.empty()) {
    result.notes.push_back(
        fmt::format("not compared: the launches that {} may make from the device",
                    count_of(parents.size(), "kernel")));
  }
  unhashed.merge(of_two_kinds);
  result.totals.kernels_with_code_not_compared = unhashed.size();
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

void note_ignored(const Ignored& ignored, Comparison& result) {
  struct Words {
    const char* one;
    const char* many;
    const char* why;
  };
  // In the order of the reasons.
  static constexpr std::array<Words, kNames<Reason>.size()> kWords = {{
      {"value that differs", "values that differ", "within the tolerance"},
      {"word that differs", "words that differ", "in padding"},
      {"word that differs", "words that differ", "where the kernel's code never reads"},
      {"word that differs", "words that differ", "in array slots that PyTorch leaves unused"},
      {"host address", "host addresses", "among the arguments and constants"},
      {"copy", "copies", "of the stack canary"},
      {"pointer", "pointers",
       "to another block of a memory pool, which the same launches wrote and read"},
      {"buffer that differs", "buffers that differ", "where nothing had been written"},
      {"value", "values", "that varied among the baseline's runs"},
      {"launch", "launches", "whose number varied among the baseline's runs"},
      {"value", "values", "that the ignore file names"},
      {"launch", "launches", "that the ignore file names"},
  }};
  for (size_t i = 0; i < kWords.size(); ++i) {
    if (ignored.counts[i] == 0) continue;
    const auto [one, many, why] = kWords[i];
    result.notes.push_back(
        fmt::format("ignored: {} {}", count_of(ignored.counts[i], one, many), why));
  }
}

void add_notes(const run_file::Run& a, const run_file::Run& b, Comparison& result) {
  if (const std::string filter = run_file::filter_of(a.header.options); !filter.empty()) {
    result.notes.push_back(
        fmt::format("both runs were recorded with the filter {}, out of {} and {} launches", filter,
                    grouped(a.end.launches_seen), grouped(b.end.launches_seen)));
  }
  // A window may have caught a single thread, so those that only allocated or copied count too.
  const run::Options& options = a.header.options;
  const bool launches_differ = !result.differences.empty() && !result.differences[0].kernel.empty();
  if (launches_differ && (options.launch_skip > 0 || options.launch_count) &&
      (a.threads.size() > 1 || b.threads.size() > 1)) {
    result.notes.emplace_back(
        "several threads or processes used CUDA, so the filter may have caught other launches in "
        "each run; record without --launch-skip and --launch-count to be sure");
  }
  if (result.totals.addresses_not_compared > 0) {
    result.notes.push_back(
        fmt::format("not compared: {} in no known allocation",
                    count_of(result.totals.addresses_not_compared, "address", "addresses")));
  }
  for (const run_file::Run* run : {&a, &b}) {
    if (run->end.verify && !run->end.verify->finished) {
      result.notes.push_back("--verify did not finish its count for " + run->path);
    }
    // A run's own notes say why it is empty.
    for (size_t i = 0; run->launches.empty() && i < run->end.notes.size(); ++i) {
      result.notes.push_back(fmt::format("{}: {}", run->path, run->end.notes[i]));
    }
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
  add_notes(a.run(), b.run(), result);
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
