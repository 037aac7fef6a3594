#include "cmd/diff/leniency.h"

#include <algorithm>
#include <map>

#include "cmd/diff/ignore_filter.h"

namespace cudatap::diff {
namespace {

// Only what holds for all of a kernel's launches: which launch is which is yet to be found.
void add_learned(const Side& side, const Side& baseline, std::vector<Leniency>& leniency) {
  std::multimap<std::string_view, const run_file::Variation*> by_name;
  for (const run_file::Variation& variation : baseline.run().baseline->variations) {
    if (variation.kernel)
      by_name.emplace(baseline.typed().kernel_name(*variation.kernel), &variation);
  }
  for (Id kernel = 0; kernel < leniency.size(); ++kernel) {
    const std::vector<types::Variable>& arguments = side.typed().arguments(kernel);
    std::vector<uint8_t>& skipped = leniency[kernel].skipped;
    for (auto [entry, last] = by_name.equal_range(side.typed().kernel_name(kernel)); entry != last;
         ++entry) {
      for (const run_file::Place& place : entry->second->places) {
        if (place.what != Aspect::argument || place.index >= arguments.size()) continue;
        const types::Variable& argument = arguments[place.index];
        const uint64_t end = std::min<uint64_t>(argument.size, uint64_t{place.at} + place.size);
        skipped.resize(std::max<size_t>(skipped.size(), argument.offset + end));
        for (uint64_t at = place.at; at < end; ++at) skipped[argument.offset + at] = 1;
      }
    }
  }
}

}  // namespace

std::vector<Leniency> leniency_for(const Side& side, const Side& other) {
  if (rules_in_force(side.options()).empty() && side.baseline_in_force() == nullptr &&
      other.baseline_in_force() == nullptr) {
    return {};
  }
  std::vector<Leniency> leniency(side.run().kernels.size());
  const IgnoreFilter filter(side);
  for (Id kernel = 0; kernel < leniency.size(); ++kernel) {
    leniency[kernel].is_ignored = filter.has(Topic::kernel, kernel);
    filter.mark_arguments(kernel, leniency[kernel].skipped);
  }
  for (const Side* each : {&side, &other}) {
    if (each->baseline_in_force() != nullptr) add_learned(side, *each, leniency);
  }
  return leniency;
}

}  // namespace cudatap::diff
