// Turns what one process saw of its own host memory into the run's records.
#pragma once

#include "cmd/collect/process_in_progress.h"
#include "cmd/collect/series_reader.h"

namespace cudatap {

// Damage throws Error.
class HostMemoryDecoder {
 public:
  explicit HostMemoryDecoder(ProcessInProgress& process) : process_(process) {}

  // Takes a record of its family.
  void decode(SegmentRecord& record);

 private:
  ProcessInProgress& process_;
};

}  // namespace cudatap
