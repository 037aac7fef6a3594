// Turns one process's events and waits into the run's records.
#pragma once

#include "cmd/collect/process_in_progress.h"
#include "cmd/collect/series_reader.h"

namespace cudatap {

// Damage throws Error.
class SynchronisationDecoder {
 public:
  explicit SynchronisationDecoder(ProcessInProgress& process) : process_(process) {}

  // Takes a record of its family.
  void decode(SegmentRecord& record);
  // Nothing runs in a context that has ended. It takes the process's own ids.
  void context_ended(uint32_t context, uint32_t thread, uint64_t time);

 private:
  ProcessInProgress& process_;
  uint64_t marks_ = 0;
};

}  // namespace cudatap
