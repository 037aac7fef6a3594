// Turns one process's faults, and what --crash and --timeout kept of it, into the run's records.
#pragma once

#include "cmd/collect/process_in_progress.h"
#include "cmd/collect/progress_tables.h"
#include "cmd/collect/site_decoder.h"

namespace cudatap {

// Damage throws Error.
class FaultDecoder {
 public:
  FaultDecoder(ProcessInProgress& process, SiteDecoder& sites) : process_(process), sites_(sites) {}

  // Takes a record of its family.
  void decode(SegmentRecord& record);
  // These come once the calls are written. The first takes the tables of all processes.
  void add_progress(const std::vector<ProgressTable>& tables);
  void add_core_dump();

 private:
  void add_table(const ProgressTable& table);
  std::optional<run::KeptFile> keep(const char* suffix, const char* kept_suffix);

  ProcessInProgress& process_;
  SiteDecoder& sites_;
};

}  // namespace cudatap
