#include "cmd/diff/notes.h"

#include <fmt/core.h>

#include "cmd/diff/capture_setup.h"
#include "cmd/wording/counts.h"

namespace cudatap::diff {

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

void note_graphs(const Side& a, const Side& b, std::span<const Step> steps, Comparison& result) {
  if (a.run().counts.captured_launches + b.run().counts.captured_launches > 0) {
    result.notes.push_back(fmt::format(
        "not compared: launches that a capture rejected, {} in A and {} in B",
        grouped(a.run().counts.captured_launches), grouped(b.run().counts.captured_launches)));
  }
  if (!a.run().graphs && !b.run().graphs) return;
  uint64_t only_in_a = 0;
  uint64_t only_in_b = 0;
  for (const Step step : steps) {
    if (!step.is_pair()) continue;
    const bool in_a = a.launch(step.a).node != kNoId;
    if (in_a != (b.launch(step.b).node != kNoId)) ++(in_a ? only_in_a : only_in_b);
  }
  const bool is_mixed = !a.compares_streams();
  for (const auto& [count, side] : {std::pair(only_in_a, 'A'), std::pair(only_in_b, 'B')}) {
    if (count == 0) continue;
    result.notes.push_back(fmt::format(
        "{} ran in graphs in {} and one by one in {}{}", count_of(count, "launch", "launches"),
        side, side == 'A' ? 'B' : 'A', is_mixed ? ", so streams were not compared" : ""));
  }
  if (const size_t count = capture_setup(a, b).size() + capture_setup(b, a).size()) {
    result.notes.push_back(fmt::format("not compared: {} with which PyTorch prepares a capture",
                                       count_of(count, "launch", "launches")));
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

void note_runs(const run_file::Run& a, const run_file::Run& b, Comparison& result) {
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

}  // namespace cudatap::diff
