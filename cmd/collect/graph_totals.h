// What the graphs of all processes add up to: their ids, and what the run's ending says of them.
#pragma once

#include <array>

#include "cmd/records/graph.h"

namespace cudatap {

struct GraphTotals {
  // The next id of a `kernel_node` record.
  run::Id kernel_nodes = 0;
  uint64_t node_launches = 0;
  // Counts of graph launches, the first two by their reasons.
  std::array<uint64_t, kNames<GraphGap>.size()> with_gap{};
  std::array<uint64_t, kNames<WhyWhole>.size()> run_whole{};
  uint64_t with_unknown_constants = 0;

  void add_to(run::End& end) const;
};

}  // namespace cudatap
