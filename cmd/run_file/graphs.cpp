#include "cmd/run_file/graphs.h"

namespace cudatap::run_file {

const Graphs::Replay& replay_of(const Run& run, const Launch& launch) {
  return *std::prev(
      std::ranges::upper_bound(run.graphs->replays, launch.n, {}, &Graphs::Replay::n));
}

bool belongs_to_a_graph(const Run& run, Id allocation) {
  if (!run.graphs) return false;
  const std::vector<Id>& made_in = run.graphs->made_in;
  return run.allocations[allocation].kind == AllocationKind::graph ||
         (allocation < made_in.size() && made_in[allocation] != kNoId);
}

bool is_made_anew(const Run& run, const Launch& launch, Id allocation) {
  if (launch.node == kNoId || !belongs_to_a_graph(run, allocation)) return false;
  const Graphs& graphs = *run.graphs;
  const Graphs::Setting& setting = graphs.settings[graphs.nodes[launch.node].setting];
  // A node that was set by hand may point to an earlier capture's output, which is not its own.
  const Id capture = allocation < graphs.made_in.size() ? graphs.made_in[allocation] : kNoId;
  return capture == setting.capture;
}

bool differ_in_use_of_graphs(const Run& a, const Run& b) {
  return (a.graphs ? a.graphs->node_launches : 0) != (b.graphs ? b.graphs->node_launches : 0);
}

}  // namespace cudatap::run_file
