// Turns one process's stacks and NVTX ranges into the run's call sites.
#pragma once

#include <deque>

#include "cmd/collect/process_in_progress.h"
#include "cmd/collect/series_reader.h"
#include "cmd/collect/site_stacks.h"

namespace cudatap {

// Damage throws Error.
class SiteDecoder {
 public:
  explicit SiteDecoder(ProcessInProgress& process) : process_(process) {}

  // Takes a record of its family.
  void decode(SegmentRecord& record);

  // Where the thread made the call whose record comes next. It takes the process's own id, and
  // writes the site's records at their first use.
  std::optional<run::Id> site_of_thread(uint32_t thread);

 private:
  struct Site {
    segment::Site parts;
    std::optional<run::Id> id;
  };

  std::optional<run::Id> site_id(uint32_t site);
  void add_ranges(CheckedReader& content);
  std::vector<std::string> names_of_ranges(uint32_t local) const;

  ProcessInProgress& process_;
  SiteStacks stacks_{process_};
  // Kept small, since there may be a new range for every step. Each name ends in NUL.
  std::deque<std::string> ranges_;
  std::deque<Site> sites_;
  // By the process's own ids.
  std::vector<uint32_t> sites_of_threads_;
};

}  // namespace cudatap
