#include "cmd/bisect/elements.h"

#include <fmt/core.h>

#include "cmd/wording/counts.h"

namespace cudatap::bisect {
namespace {

constexpr size_t kMostFurtherElements = 2;

bool ends_in_rounding(const divergence::Story& story) {
  return !story.trail.empty() && story.trail.back().kind <= divergence::PartingKind::rounding;
}

bool ends_in_error(const divergence::Story& story) {
  return !story.trail.empty() && story.trail.back().is_start && !ends_in_rounding(story);
}

bool is_close(const DifferingElement& element) {
  return element.ulps && *element.ulps <= divergence::kFewUlps;
}

}  // namespace

Followed follow_an_element(divergence::Evidence& evidence, std::span<const DifferingBuffer> buffers,
                           std::vector<std::string>& notes) {
  const auto name_of = [&buffers](const Followed& followed) {
    return fmt::format("element {} of {}", grouped(followed.element.index),
                       buffers[followed.buffer].name);
  };
  Followed first{0, buffers[0].first, divergence::walk_back(evidence, buffers[0].first)};
  if (!ends_in_rounding(first.story) && (ends_in_error(first.story) || !is_close(first.element))) {
    return first;
  }
  size_t tried = 0;
  for (size_t buffer = 0; buffer < buffers.size() && tried < kMostFurtherElements; ++buffer) {
    const DifferingElement worst = buffers[buffer].largest.value_or(buffers[buffer].first);
    if (worst.address == first.element.address || is_close(worst)) continue;
    ++tried;
    Followed further{buffer, worst, divergence::walk_back(evidence, worst)};
    if (ends_in_error(further.story)) {
      notes.push_back(fmt::format(
          "the first to differ is {}, which {}", name_of(first),
          ends_in_rounding(first.story) ? "goes back to rounding" : "is only a few ULP off"));
      return further;
    }
    notes.push_back(
        fmt::format("{} is further off, and {}", name_of(further),
                    further.story.is_all_rounding
                        ? "nothing larger than roundings leads to it either"
                        : "neither rounding nor an error could be proved to explain it"));
  }
  return first;
}

}  // namespace cudatap::bisect
