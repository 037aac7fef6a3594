// All of a run's calls in their order. Only `check` needs it, so it is read on request.
#pragma once

#include <vector>

#include "cmd/run_file/run.h"

namespace cudatap::run_file {

struct Timeline {
  enum class Kind : uint8_t { launch, allocation, free, map_change, copy, memset };

  struct Step {
    Kind kind = Kind::launch;
    Id process = 0;
    // A launch's number, an allocation's id, or else an index into the table of its kind.
    uint64_t index = 0;
  };

  // Those of one process are in the order of its calls. A graph's kernel nodes are launches.
  std::vector<Step> steps;
  // With those that failed.
  std::vector<run::Free> frees;
  std::vector<run::MapChange> map_changes;
  std::vector<run::Copy> copies;
  std::vector<run::Memset> memsets;

  template <class Record>
  void add(Kind kind, Id process, std::vector<Record>& table, const Record& record) {
    steps.push_back({kind, process, table.size()});
    table.push_back(record);
  }
};

}  // namespace cudatap::run_file
