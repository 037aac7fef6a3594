// What a run's devices allowed: the limits of rejected launches, and the memory in their reach.
#pragma once

#include <map>

#include "cmd/records/limits.h"
#include "cmd/run_file/run.h"

namespace cudatap::run_file {

// Only a run that is read with its timeline has them.
struct Limits {
  // A launch that a capture rejected. It has no number.
  struct Uncaptured {
    Launch launch;
    LimitValues limits = LimitValues::unknown();
  };
  struct AccessChange {
    // It came before the timeline's step with this index.
    size_t step = 0;
    run::Access access;
  };

  // By context. One that is absent was recorded without its access changes too.
  std::map<Id, bool> pageable_memory_access;
  // By the launch's number.
  std::map<uint64_t, LimitValues> of_launches;
  std::vector<Uncaptured> uncaptured;
  // By thread: its last in `uncaptured`.
  std::map<Id, size_t> last_uncaptured;
  std::vector<AccessChange> access_changes;
  std::vector<run::HostRegion> host_regions;
};

// Damage throws Error.
void add_limits(Run& run, const run::Device& device);
void add_limits(Run& run, const run::LaunchLimits& limits);
void add_limits(Run& run, const run::Access& access);
void add_limits(Run& run, const run::HostRegion& region);
void add_uncaptured(Run& run, const Launch& launch);

// It is empty where the run has none.
const Limits& limits_of(const Run& run);

}  // namespace cudatap::run_file
