#include "cmd/probing/advice.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>

#include "cmd/declarations/mangled.h"
#include "cmd/wording/counts.h"
#include "cmd/wording/nearest_names.h"
#include "common/base/kernel_pattern.h"

namespace cudatap::probing {
namespace {

constexpr size_t kLongestBriefName = 80;
constexpr size_t kMostKernelsNamed = 8;

std::string unmatched(const std::string& pattern, const std::set<std::string>& launched,
                      bool are_launches_filtered) {
  std::set<std::string> names;
  for (const std::string& mangled : launched) {
    const std::string name = brief_name(mangled);
    names.insert(name.substr(0, name.find('<')));
  }
  std::string start = fmt::format(
      "--kernel '{}' matched no {}", pattern,
      are_launches_filtered ? "launch that --launch-skip, --launch-count and --range let through"
                            : "kernel that was launched");
  if (names.empty()) return start;
  std::vector<std::string> offered = nearest_names(pattern, {names.begin(), names.end()});
  if (!offered.empty() && !are_launches_filtered) {
    return fmt::format("{}; the nearest {} {}", start, offered.size() == 1 ? "is" : "are",
                       fmt::join(offered, ", "));
  }
  offered.assign(names.begin(), names.end());
  if (offered.size() > kMostKernelsNamed) {
    offered.resize(kMostKernelsNamed);
    offered.push_back("and " + grouped(names.size() - kMostKernelsNamed) + " more");
  }
  return fmt::format(
      "{}; {} {}", start,
      are_launches_filtered ? "among the program's other kernels:" : "the program launched",
      fmt::join(offered, ", "));
}

}  // namespace

std::string brief_name(const std::string& mangled) {
  const std::string readable = declarations::readable_name(mangled);
  const std::string_view name = declarations::function_name(readable);
  if (name.size() <= kLongestBriefName) return std::string(name);
  return std::string(name.substr(0, kLongestBriefName)) + "...";
}

std::string without_site(const probe_plan::Probe& probe, const std::string& mangled,
                         const std::string& problem) {
  return fmt::format("--at {} has no site in {}: {}", probe.where, brief_name(mangled), problem);
}

std::vector<std::string> idle_probes(std::span<const probe_plan::Probe> probes,
                                     std::span<const KernelOutcome> kernels,
                                     const std::set<std::string>& passed_over,
                                     bool are_launches_filtered) {
  std::set<std::string> launched = passed_over;
  for (const KernelOutcome& kernel : kernels) launched.insert(kernel.name);
  std::vector<std::string> warnings;
  for (uint32_t i = 0; i < probes.size() && (are_launches_filtered || !launched.empty()); ++i) {
    const KernelPattern pattern(probes[i].kernel);
    const auto has_site = [i](const KernelOutcome& one) {
      return one.probes_with_sites.contains(i);
    };
    const auto has_problem = [i](const KernelOutcome& one) { return one.problems.contains(i); };
    if (std::ranges::any_of(kernels, has_site)) continue;
    if (const auto kernel = std::ranges::find_if(kernels, has_problem); kernel != kernels.end()) {
      warnings.push_back(without_site(probes[i], kernel->name, kernel->problems.at(i)));
    } else if (std::ranges::none_of(launched, [&](auto& name) { return pattern.matches(name); })) {
      std::string warning = unmatched(probes[i].kernel, launched, are_launches_filtered);
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(std::move(warning));
    }
  }
  return warnings;
}

std::vector<std::string> silent_probes(std::span<const probe_plan::Probe> probes,
                                       std::span<const KernelOutcome> kernels,
                                       const std::vector<bool>& has_record) {
  std::vector<std::string> notes;
  for (uint32_t i = 0; i < probes.size(); ++i) {
    const auto reads_memory = [i](const KernelOutcome& kernel) {
      return kernel.probed != 0 && kernel.conditions_on_memory.contains(i);
    };
    if (has_record[i] || std::ranges::none_of(kernels, reads_memory)) continue;
    notes.push_back(fmt::format(
        "--if '{}' gave no record. It is false too where it cannot read memory, as in graph "
        "allocations, the device heap and pageable memory; --print tells",
        probes[i].condition.value_or("")));
  }
  return notes;
}

}  // namespace cudatap::probing
