// All of a run's calls in their order. Only `check` needs it, so it is read on request.
#pragma once

#include <vector>

#include "cmd/records/graph.h"
#include "cmd/records/sync.h"
#include "cmd/run_file/run.h"

namespace cudatap::run_file {

struct Timeline {
  enum class Kind : uint8_t {
    launch,
    allocation,
    free,
    map_change,
    copy,
    memset,
    sync,
    capture,
    graph_launch
  };

  // Also one with no kernel node in the run.
  struct GraphLaunch {
    Id thread = 0;
    Id stream = 0;
    uint64_t time = 0;
    run::Result result;
    // Into Graphs::all, or kNoId where its nodes are not known.
    Id graph = kNoId;
  };

  struct Step {
    Kind kind = Kind::launch;
    Id process = 0;
    // A launch's number, an allocation's id, or else an index into the table of its kind.
    uint64_t index = 0;
  };

  // Those of one process are in the order of its calls. A graph's kernel nodes are launches,
  // and follow their graph launch.
  std::vector<Step> steps;
  // With those that failed.
  std::vector<run::Free> frees;
  std::vector<run::MapChange> map_changes;
  std::vector<run::Copy> copies;
  std::vector<run::Memset> memsets;
  std::vector<run::Sync> syncs;
  std::vector<run::Capture> captures;
  std::vector<GraphLaunch> graph_launches;
  // By process: how many events it has recorded. It may be shorter than Run::processes.
  std::vector<uint64_t> marks;

  template <class Record>
  void add(Kind kind, Id process, std::vector<Record>& table, const Record& record) {
    steps.push_back({kind, process, table.size()});
    table.push_back(record);
  }
};

}  // namespace cudatap::run_file
