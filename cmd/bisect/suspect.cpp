#include "cmd/bisect/suspect.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "cmd/wording/counts.h"
#include "common/base/error.h"
#include "common/base/kernel_pattern.h"

namespace cudatap::bisect {
namespace {

using diff::ChangeKind;

bool is_of_the_code(const diff::Change& change) {
  return change.kind == ChangeKind::kernel || change.kind == ChangeKind::code ||
         change.kind == ChangeKind::configuration || change.kind == ChangeKind::repeats;
}

const std::string& kernel_at(const Recording& recording, uint64_t launch) {
  return recording.typed.kernel_name(recording.run.find_launch(launch)->kernel);
}

std::vector<uint64_t> launches_of(const Recording& recording, const std::string& kernel) {
  std::vector<uint64_t> found;
  for (const run_file::Launch& launch : recording.run.launches) {
    if (recording.typed.kernel_name(launch.kernel) == kernel) found.push_back(launch.n);
  }
  return found;
}

std::string pattern_for(std::string_view name) {
  std::string pattern = "^";
  for (const char c : name)
    pattern.append(std::strchr(".[\\()*+?{|^$", c) != nullptr ? "\\" : "") += c;
  return pattern + '$';
}

}  // namespace

const diff::Difference* first_that_matters(const diff::Comparison& comparison) {
  const auto found =
      std::ranges::find_if(comparison.differences, [](const diff::Difference& group) {
        return !std::ranges::all_of(group.changes, is_of_the_code);
      });
  return found == comparison.differences.end() ? nullptr : &*found;
}

bool differs_in_results_only(const diff::Difference& difference) {
  return difference.a && difference.b &&
         std::ranges::all_of(difference.changes, [](const diff::Change& change) {
           return is_of_the_code(change) || change.kind == ChangeKind::output;
         });
}

Suspect suspect_at(const Both<std::unique_ptr<Recording>>& runs, uint64_t launch) {
  if (runs[kGood]->run.find_launch(launch) == nullptr) {
    throw Error(fmt::format("--launch {}: the good build made {}, numbered from 0", launch,
                            count_of(runs[kGood]->run.launches.size(), "launch", "launches")));
  }
  const std::string& kernel = kernel_at(*runs[kGood], launch);
  const std::vector<uint64_t> good = launches_of(*runs[kGood], kernel);
  const std::vector<uint64_t> bad = launches_of(*runs[kBad], kernel);
  const size_t ordinal = std::ranges::find(good, launch) - good.begin();
  if (ordinal >= bad.size()) {
    throw Error(fmt::format("--launch {}: the bad build makes only {} of {}", launch,
                            count_of(bad.size(), "launch", "launches"), kernel));
  }
  return {{launch, bad[ordinal]}, {kernel, kernel}, "", true};
}

Suspect suspect_of(const Both<std::unique_ptr<Recording>>& runs,
                   const diff::Difference& difference) {
  return {{*difference.a, *difference.b},
          {kernel_at(*runs[kGood], *difference.a), kernel_at(*runs[kBad], *difference.b)},
          difference.called_from};
}

std::vector<std::string> capture_options(const Recording& recording,
                                         std::span<const uint64_t> launches) {
  const run_file::Run& run = recording.run;
  std::set<std::string> patterns;
  for (const uint64_t launch : launches) {
    const std::string& name = run.kernels[run.find_launch(launch)->kernel].name;
    // A command that builds first may give a static kernel another mangled name each time.
    patterns.insert(pattern_for(without_file_id(name) == name ? name : demangle(name)));
  }
  const std::string expression = fmt::format("{}", fmt::join(patterns, "|"));
  const KernelPattern pattern(expression);
  std::vector<bool> matches;
  matches.reserve(run.kernels.size());
  for (const run::Kernel& kernel : run.kernels) matches.push_back(pattern.matches(kernel.name));
  const auto matches_before = [&](uint64_t end) {
    return std::ranges::count_if(run.launches, [&](const run_file::Launch& each) {
      return each.n < end && matches[each.kernel];
    });
  };
  const auto earlier = matches_before(launches.front());
  return {"--capture",      expression,
          "--launch-skip",  std::to_string(earlier),
          "--launch-count", std::to_string(matches_before(launches.back() + 1) - earlier)};
}

}  // namespace cudatap::bisect
