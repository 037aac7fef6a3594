#include "cmd/run_file/selection.h"

#include <fmt/core.h>

#include "common/base/error.h"
#include "common/base/printable.h"

namespace cudatap::run_file {
namespace {

std::string absence_of(const Run& run, uint64_t n) {
  std::string message = fmt::format("{} has no launch {}: ", run.path, n);
  if (run.launches.empty()) {
    message += "it has no launches";
  } else if (run.launches.size() == 1) {
    message += fmt::format("its only launch is {}", run.launches.front().n);
  } else {
    message +=
        fmt::format("its launches go from {} to {}", run.launches.front().n, run.launches.back().n);
  }
  const std::string filter = filter_of(run.header.options);
  if (!filter.empty() && n < run.end.launches_seen) {
    message += fmt::format("; the filter {} left this one out", printable(filter));
  } else if (!run.end.gaps.empty()) {
    message += "; the run is incomplete: " + printable(run.end.gaps.front().message);
  }
  return message;
}

}  // namespace

Selection::Selection(const std::optional<std::string>& kernel, std::optional<uint64_t> n) : n_(n) {
  if (kernel) pattern_.emplace(*kernel);
}

std::vector<const Launch*> Selection::launches_of(const Run& run) const {
  const auto matches = [this](const run::Kernel& kernel) {
    return !pattern_ || pattern_->matches(kernel.name);
  };
  if (n_) {
    const Launch* launch = run.find_launch(*n_);
    if (launch == nullptr) throw Error(absence_of(run, *n_));
    const run::Kernel& kernel = run.kernels[launch->kernel];
    if (matches(kernel)) return {launch};
    throw Error(fmt::format("launch {} of {} is {}, which --kernel does not match", *n_, run.path,
                            printable(demangle(kernel.name))));
  }
  std::vector<bool> wanted;
  wanted.reserve(run.kernels.size());
  for (const run::Kernel& kernel : run.kernels) wanted.push_back(matches(kernel));
  std::vector<const Launch*> launches;
  for (const Launch& launch : run.launches) {
    if (wanted[launch.kernel]) launches.push_back(&launch);
  }
  return launches;
}

}  // namespace cudatap::run_file
