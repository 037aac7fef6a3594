#include "cmd/diff/blind_spots.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/diff/configuration.h"
#include "cmd/wording/counts.h"

namespace cudatap::diff {
namespace {

using run_file::Launch;

bool has_unknown_attribute(const run_file::LaunchDetails& details) {
  return std::any_of(details.attributes.begin(), details.attributes.end(),
                     [](const run::Attribute& attribute) {
                       return attribute.name.empty() && is_compared(attribute);
                     });
}

struct Tally {
  const Launch* first = nullptr;
  uint64_t count = 0;

  void add(const Launch& launch) {
    if (count++ == 0) first = &launch;
  }
  std::string launches() const {
    if (count == 1) return fmt::format("launch {}", first->n);
    return fmt::format("{} launches from launch {} on", grouped(count), first->n);
  }
};

}  // namespace

std::vector<std::string> blind_spots(const run_file::Run& run) {
  std::vector<std::string> messages;
  const auto add = [&](const std::string& message) { messages.push_back(run.path + message); };
  for (const run::Gap& gap : run.end.gaps) {
    add(fmt::format(" is incomplete ({}): {}", gap.kind, gap.message));
  }
  if (run.launches.empty()) add(" has no launches");
  if (run.end.verify && run.end.verify->missing > 0) {
    add(fmt::format(" lacks {} that CUPTI saw run", count_of(run.end.verify->missing, "kernel")));
  }
  Tally arguments;
  Tally constants;
  Tally attributes;
  for (const Launch& launch : run.launches) {
    // A launch that the driver rejected read nothing, so nothing of it can be missed.
    if (launch.result.value_or(0) != 0) continue;
    if (!run.kernels[launch.kernel].params) arguments.add(launch);
    if (run.constant_use(launch) == ConstantUse::unknown) constants.add(launch);
    if (has_unknown_attribute(run.details[launch.details])) attributes.add(launch);
  }
  if (arguments.count > 0) {
    add(fmt::format(" lacks the arguments of {}: the kernel's parameters are unknown",
                    arguments.launches()));
  }
  if (constants.count > 0) {
    add(fmt::format(" lacks the constants of {}: {}", constants.launches(),
                    run.why_constants_unknown(*constants.first)));
  }
  if (attributes.count > 0) {
    add(fmt::format(" lacks the value of an attribute of {}: the recorder did not know its id",
                    attributes.launches()));
  }
  return messages;
}

}  // namespace cudatap::diff
