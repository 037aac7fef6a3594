#include "cmd/diff/graph_notes.h"

#include <fmt/core.h>

#include "cmd/diff/capture_setup.h"
#include "cmd/wording/counts.h"

namespace cudatap::diff {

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

}  // namespace cudatap::diff
