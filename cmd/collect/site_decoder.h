// Turns one process's stacks and NVTX ranges into the run's call sites.
#pragma once

#include "cmd/collect/process_in_progress.h"
#include "cmd/collect/series_reader.h"

namespace cudatap {

// Damage throws Error.
class SiteDecoder {
 public:
  explicit SiteDecoder(ProcessInProgress& process) : process_(process) {}

  // Takes a record of its family, from either series. False if it has to wait.
  bool decode(SegmentRecord& record, bool last_chance);

  // These take the process's own ids, and write the site's records at its first use.
  // Where the thread made the call whose record comes next.
  std::optional<run::Id> site_of_thread(uint32_t thread);
  // `site` is a SiteRef's id, which may be segment::kNone.
  std::optional<run::Id> site_id(uint32_t site);

 private:
  ProcessInProgress& process_;
};

}  // namespace cudatap
