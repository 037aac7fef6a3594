// Turns one process's limits that the driver told into the run's records.
#pragma once

#include "cmd/collect/process_in_progress.h"
#include "cmd/collect/segment_checks.h"
#include "cmd/collect/site_decoder.h"

namespace cudatap {

// Damage throws Error.
class LimitsDecoder {
 public:
  LimitsDecoder(ProcessInProgress& process, SiteDecoder& sites)
      : process_(process), sites_(sites) {}

  // Takes a record of its family. False if it has to wait.
  bool decode(SegmentRecord& /*record*/, bool /*last_chance*/) {
    damaged_segment("a record has an unknown type");
  }

 private:
  ProcessInProgress& process_;
  SiteDecoder& sites_;
};

}  // namespace cudatap
