// Turns one process's captures, graphs and graph launches into the run's records.
#pragma once

#include <unordered_map>

#include "cmd/collect/graph_totals.h"
#include "cmd/collect/site_decoder.h"

namespace cudatap {

// Damage throws Error.
class GraphDecoder {
 public:
  GraphDecoder(ProcessInProgress& process, SiteDecoder& sites, GraphTotals& totals)
      : process_(process), sites_(sites), totals_(totals) {}

  // Takes a graph launch, or a record of its family. False if it has to wait.
  bool decode(SegmentRecord& record, bool last_chance);

 private:
  struct Graph {
    run::Id id;
    // As the run file has them.
    std::vector<run::NodeState> states;
    uint32_t nodes_in_doubt = 0;
  };

  void decode_capture(SegmentRecord& record);
  void decode_kernel_node(SegmentRecord& record);
  void decode_graph(CheckedReader& content);
  void decode_update(CheckedReader& content);
  bool decode_launch(SegmentRecord& record, bool last_chance);
  bool decode_node_constants(CheckedReader& content, bool last_chance);
  void count(const segment::GraphLaunch& raw, const run::GraphLaunch& launch);

  ProcessInProgress& process_;
  SiteDecoder& sites_;
  GraphTotals& totals_;
  // By the process's own ids.
  std::vector<run::Id> kernel_nodes_;
  std::vector<Graph> graphs_;
  // The `kernel_node` records since the run had `allocations_` allocations, by their content. A
  // program that captures the same work for each update of a graph adds none.
  std::unordered_map<Hash, run::Id> repeatable_;
  run::Id allocations_ = 0;
  // Those of the next graph launch that have arrived. Each can be taken only once.
  std::vector<run::Snapshot> arrived_;
};

}  // namespace cudatap
