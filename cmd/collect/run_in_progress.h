// What the decoders of all processes add to: the run file, its ids and its ending.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "cmd/collect/run_writer.h"
#include "cmd/collect/site_table.h"
#include "cmd/collect/snapshots.h"
#include "cmd/collect/tensor_maps.h"
#include "cmd/debug_info/declarer.h"

namespace cudatap {

struct RunInProgress {
  RunInProgress(RunWriter& into, uint64_t start)
      : writer(into),
        values(into),
        data_types(into),
        tensor_maps(into),
        sites(into),
        start_time(start) {}

  uint64_t since_start(uint64_t time) const { return time - std::min(time, start_time); }

  RunWriter& writer;
  ConstantValues values;
  DataTypes data_types;
  TensorMaps tensor_maps;
  debug_info::HostFiles host_files;
  SiteTable sites;
  uint64_t start_time;

  // The next id of each type.
  run::Id processes = 0;
  run::Id threads = 0;
  run::Id contexts = 0;
  run::Id streams = 0;
  run::Id modules = 0;
  run::Id kernels = 0;
  run::Id allocations = 0;
  run::Id graphs = 0;

  uint64_t launches = 0;
  uint64_t unknown_snapshots = 0;
  uint64_t last_time = 0;
  // A record has been written of which `check` is sure to tell.
  bool has_trouble = false;
  std::set<std::string> cubins;
  // Core dumps, saved memory and blobs: their names beside the run, and their paths in the
  // recording.
  std::map<std::string, std::string> files_beside;
  // Sets, since every process of a job tends to say the same.
  std::set<std::string> notes;
  std::set<std::string> kernel_remarks;
  std::set<std::string> missed;
};

}  // namespace cudatap
