#include "cmd/render/probes/summary_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/log/log.h"
#include "cmd/probing/advice.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

constexpr size_t kMostCauses = 8;

using KernelsByCause = std::map<std::string, std::set<std::string>>;

std::string share_of(uint64_t part, uint64_t all, std::string_view singular,
                     std::string_view plural = {}) {
  return (part == all ? "" : grouped(part) + " of ") + count_of(all, singular, plural);
}

void report_originals(const KernelsByCause& kernels_by_cause) {
  size_t told = 0;
  for (const auto& [cause, kernels] : kernels_by_cause) {
    if (told++ == kMostCauses) {
      return log::warning("and so on, for " +
                          count_of(kernels_by_cause.size() - kMostCauses, "more cause"));
    }
    const std::string others =
        kernels.size() == 1 ? "" : " and " + count_of(kernels.size() - 1, "other kernel");
    log::warning(fmt::format("{}{} ran without probes: {}", probing::brief_name(*kernels.begin()),
                             others, cause));
  }
}

void report_skipped(const std::vector<probing::KernelOutcome>& kernels) {
  std::map<std::string, uint64_t> counts;
  for (const probing::KernelOutcome& kernel : kernels) {
    for (const auto& [cause, count] : kernel.skipped) counts[cause] += count;
  }
  std::vector<std::pair<std::string, uint64_t>> causes(counts.begin(), counts.end());
  std::ranges::stable_sort(causes,
                           [](const auto& a, const auto& b) { return a.second > b.second; });
  if (causes.size() > kMostCauses) {
    uint64_t rest = 0;
    for (size_t i = kMostCauses - 1; i < causes.size(); ++i) rest += causes[i].second;
    causes[kMostCauses - 1] = {count_of(causes.size() - kMostCauses + 1, "other cause"), rest};
    causes.resize(kMostCauses);
  }
  for (const auto& [cause, count] : causes) {
    log::warning(fmt::format("skipped {}: {}", count_of(count, "instruction"), cause));
  }
}

void report_losses(const probing::RecordCounts& counts) {
  if (counts.dropped != 0) {
    log::warning(count_of(counts.dropped, "record was", "records were") +
                 " dropped, since the buffer was full: log less with --if, or raise --buffer");
  }
  if (counts.unfinished != 0) {
    log::warning(count_of(counts.unfinished, "record has", "records have") +
                 " no results: the kernel faulted or was ended while that instruction ran");
  }
  if (counts.torn != 0) {
    log::warning(count_of(counts.torn, "record was", "records were") +
                 " only begun when the kernel faulted or was ended, and cannot be shown");
  }
  if (counts.damaged_bytes != 0) {
    log::warning("the program overwrote " + count_of(counts.damaged_bytes, "byte") +
                 " of the probes' buffer, so records may be missing or wrong");
  }
}

}  // namespace

void report_probing(const probing::Summary& summary, const std::string& output) {
  KernelsByCause originals = summary.not_probed;
  uint64_t kernels = 0;
  uint64_t probed_kernels = 0;
  uint64_t instructions = 0;
  uint64_t probed = 0;
  for (const probing::KernelOutcome& kernel : summary.kernels) {
    if (!kernel.failure.empty()) originals[kernel.failure].insert(kernel.name);
    kernels += kernel.instructions != 0 || !kernel.failure.empty() ? 1 : 0;
    probed_kernels += kernel.probed != 0 ? 1 : 0;
    instructions += kernel.instructions;
    probed += kernel.probed;
  }
  report_originals(originals);
  report_skipped(summary.kernels);
  report_losses(summary.records);
  for (const std::string& warning : summary.warnings) log::warning(warning);
  for (const std::string& note : summary.notes) log::info("note: " + note);

  std::string line =
      fmt::format("probed {} in {} and {}", share_of(probed, instructions, "instruction"),
                  share_of(probed_kernels, kernels, "kernel"),
                  share_of(summary.launches - summary.unprobed_launches, summary.launches, "launch",
                           "launches"));
  if (const size_t siteless = summary.kernels.size() - kernels; siteless != 0) {
    line +=
        fmt::format(" ({} no site)", count_of(siteless, "more kernel has", "more kernels have"));
  }
  line += "; " + share_of(summary.shown, summary.records.read, "record");
  if (!output.empty()) line += " in " + output;
  log::info(line);
}

}  // namespace cudatap::render
