// Follows a run's graphs through their records, and adds a launch for each node that runs. A record
// that does not fit throws Error.
#pragma once

#include <map>

#include "cmd/run_file/graphs.h"

namespace cudatap::run_file {

class Assembler;

class GraphAssembler {
 public:
  explicit GraphAssembler(Assembler& assembler) : assembler_(assembler) {}

  void add(const run::Capture& capture);
  void add(const run::KernelNode& node);
  void add(run::Graph graph);
  void add(const run::GraphUpdate& update);
  void add(const run::GraphLaunch& launch);
  void add(const run::NodeConstants& constants);

  // Call these for each allocation of `process`, and for each one that is freed.
  void allocated(const run::Allocation& allocation, Id process);
  void freed(Id allocation);

  void finish();

 private:
  struct Setting {
    // Its pointers lead to the allocations that were there when it was made.
    Launch launch;
    // The count of frees at which they were last marked as freed or not.
    uint64_t frees = 0;
  };
  struct NodeInProgress {
    run::NodeState state;
    Id id = kNoId;
  };
  struct GraphInProgress {
    std::vector<NodeInProgress> nodes;
    uint64_t launches = 0;
  };
  struct ProcessCaptures {
    uint32_t open = 0;
    Id current = kNoId;
  };

  Graphs& graphs();
  ProcessCaptures& process(Id id);
  bool is_gone(const Pointer& pointer, uint64_t address, Id process) const;
  const Launch& with_frees_marked(Id setting);
  void expand(const run::GraphLaunch& launch, Id graph);
  void add_node_launch(const run::GraphLaunch& replay, const NodeInProgress& node, uint64_t n);
  void set_constants(Launch& launch, const run::Snapshot& snapshot);

  Assembler& assembler_;
  std::vector<Setting> settings_;
  std::vector<GraphInProgress> graphs_;
  std::vector<ProcessCaptures> processes_;
  // For each stepped replay, where its nodes begin and end among the run's launches.
  std::vector<std::pair<size_t, size_t>> stepped_;
  // By allocation.
  std::vector<bool> is_freed_;
  uint64_t frees_ = 0;
  uint64_t nodes_visited_ = 0;
  // Details with a reason for unknown constants, by the details without it and that reason.
  std::map<std::pair<Id, std::string>, Id> details_;
};

}  // namespace cudatap::run_file
