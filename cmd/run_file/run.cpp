#include "cmd/run_file/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "common/format/ranks.h"

namespace cudatap::run_file {
namespace {

const Pointer* find_pointer(std::span<const Pointer> pointers, size_t at) {
  const auto found = std::partition_point(pointers.begin(), pointers.end(),
                                          [at](const Pointer& pointer) { return pointer.at < at; });
  return found != pointers.end() && found->at == at ? &*found : nullptr;
}

// By the innermost one that gave the process a rank.
std::string told_by_launcher(const run::Process& process, const char* RankVariables::*which) {
  for (const RankVariables& variables : kRankVariables) {
    if (!process.environment.contains(variables.rank)) continue;
    if (variables.*which == nullptr) return "";
    const auto told = process.environment.find(variables.*which);
    return told == process.environment.end() ? "" : told->second;
  }
  return "";
}

}  // namespace

const Pointer* Bank::pointer_at(uint32_t at) const {
  return find_pointer(pointers, at);
}

bool LaunchDetails::is_unreadable(size_t parameter) const {
  return std::find(unreadable.begin(), unreadable.end(), parameter) != unreadable.end();
}

const Pointer* LaunchDetails::pointer_of_attribute(size_t attribute) const {
  return find_pointer(attribute_pointers, attribute);
}

ConstantUse Run::constant_use(const Launch& launch) const {
  const ConstantUse use = kernels[launch.kernel].constants;
  const bool lost = !details[launch.details].constants_unknown.empty() ||
                    (use == ConstantUse::read && launch.constants == kNoId);
  if (lost) return ConstantUse::unknown;
  return use == ConstantUse::unread && launch.constants != kNoId ? ConstantUse::read : use;
}

std::string Run::why_constants_unknown(const Launch& launch) const {
  const std::string& cause = details[launch.details].constants_unknown;
  if (!cause.empty()) return cause;
  return kernels[launch.kernel].constants == ConstantUse::unknown
             ? "the module's constants could not be listed"
             : "they were not recorded";
}

const Launch* Run::find_launch(uint64_t n) const {
  // Where no filter left any out, the number is the place.
  if (n < launches.size() && launches[n].n == n) return &launches[n];
  const auto found = std::ranges::lower_bound(launches, n, {}, &Launch::n);
  return found != launches.end() && found->n == n ? &*found : nullptr;
}

const run::Timing* Run::find_timing(uint64_t n) const {
  const auto found = std::ranges::lower_bound(timings, n, {}, &run::Timing::launch);
  return found != timings.end() && found->launch == n ? &*found : nullptr;
}

std::string filter_of(const run::Options& options) {
  std::string filter;
  if (options.kernel) filter += fmt::format(" --kernel '{}'", *options.kernel);
  if (options.range) filter += fmt::format(" --range '{}'", *options.range);
  if (options.launch_skip > 0) filter += fmt::format(" --launch-skip {}", options.launch_skip);
  if (options.launch_count) filter += fmt::format(" --launch-count {}", *options.launch_count);
  return filter.empty() ? filter : filter.substr(1);
}

std::string rank_of(const run::Process& process) {
  return told_by_launcher(process, &RankVariables::rank);
}

std::string job_size_of(const run::Process& process) {
  return told_by_launcher(process, &RankVariables::size);
}

std::string ending_of(const run::End& end) {
  static constexpr std::pair<int, const char*> kSignals[] = {
      {SIGHUP, "HUP"},   {SIGINT, "INT"},   {SIGQUIT, "QUIT"}, {SIGILL, "ILL"},   {SIGTRAP, "TRAP"},
      {SIGABRT, "ABRT"}, {SIGBUS, "BUS"},   {SIGFPE, "FPE"},   {SIGKILL, "KILL"}, {SIGSEGV, "SEGV"},
      {SIGPIPE, "PIPE"}, {SIGALRM, "ALRM"}, {SIGTERM, "TERM"}};
  if (!end.signal) return end.exit_code ? fmt::format("exit code {}", *end.exit_code) : "";
  for (const auto& [number, name] : kSignals) {
    if (number == *end.signal) return fmt::format("signal {} (SIG{})", number, name);
  }
  return fmt::format("signal {}", *end.signal);
}

}  // namespace cudatap::run_file
