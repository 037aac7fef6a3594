#include "cmd/collect/graph_totals.h"

#include "cmd/wording/counts.h"

namespace cudatap {
namespace {

// In the order of GraphGap and of WhyWhole.
constexpr std::array<const char*, kNames<GraphGap>.size()> kGraphGapWords = {
    "",
    "the kernels in the bodies of conditional nodes are not recorded",
    "kernels may have launched graphs from the device, which is not recorded",
    "kernels may have changed device-updatable nodes, which is not recorded",
    "nodes of a kind that this cudatap does not know may have run kernels",
    "the kernels are not recorded, since the driver made or changed the graph in a way that this "
    "cudatap cannot follow"};
constexpr std::array<const char*, kNames<WhyWhole>.size()> kWhyWholeWords = {
    "",
    "not all that it runs can be seen",
    "it has a node that allocates, frees, signals a semaphore or operates on stream memory",
    "it copies pageable memory, or from host to host",
    "it has nodes of another context than its stream's",
    "it holds user objects",
    "one of its kernels cannot be launched alone",
    "another thread's call kept its stream busy"};

std::string graph_launches(uint64_t count) {
  return count_of(count, "graph launch", "graph launches");
}

}  // namespace

void GraphTotals::add_to(run::End& end) const {
  for (size_t i = 1; i < with_gap.size(); ++i) {
    if (with_gap[i] == 0) continue;
    end.gaps.push_back({"graph", "in " + graph_launches(with_gap[i]) + ", " + kGraphGapWords[i]});
  }
  for (size_t i = 1; i < run_whole.size(); ++i) {
    if (run_whole[i] == 0) continue;
    end.notes.push_back("the nodes of " + graph_launches(run_whole[i]) +
                        " were not hashed: the graph had to run whole, as " + kWhyWholeWords[i]);
  }
  if (with_unknown_constants != 0) {
    end.notes.push_back("the constants of some nodes of " + graph_launches(with_unknown_constants) +
                        " are unknown");
  }
  if (node_launches > run::kMostNodeLaunches) {
    end.notes.push_back("graphs launched more than " + grouped(run::kMostNodeLaunches) +
                        " kernels, which is too many to read; record with --launch-count, "
                        "--range or --kernel");
  }
}

}  // namespace cudatap
