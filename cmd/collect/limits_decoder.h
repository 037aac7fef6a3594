// Turns what one process noted of its devices' limits and reach into the run's records.
#pragma once

#include "cmd/collect/process_in_progress.h"
#include "cmd/collect/site_decoder.h"

namespace cudatap {

// Damage throws Error.
class LimitsDecoder {
 public:
  LimitsDecoder(ProcessInProgress& process, SiteDecoder& /*sites*/) : process_(process) {}

  // Takes a record of its family.
  void decode(SegmentRecord& record);

 private:
  ProcessInProgress& process_;
};

}  // namespace cudatap
