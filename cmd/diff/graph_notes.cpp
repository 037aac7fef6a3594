#include "cmd/diff/graph_notes.h"

#include <fmt/core.h>

#include "cmd/wording/counts.h"

namespace cudatap::diff {

void note_graphs(const Side& a, const Side& b, std::span<const Step> /*steps*/,
                 Comparison& result) {
  if (a.run().counts.captured_launches + b.run().counts.captured_launches > 0) {
    result.notes.push_back(fmt::format(
        "not compared: launches captured into graphs, {} in A and {} in B",
        grouped(a.run().counts.captured_launches), grouped(b.run().counts.captured_launches)));
  }
}

}  // namespace cudatap::diff
