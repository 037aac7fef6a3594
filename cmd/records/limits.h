// The records of what a device allows. docs/run-format.md gives each field's meaning.
#pragma once

#include "cmd/records/records.h"
#include "common/format/limits.h"

namespace cudatap::run {

struct Device {
  Id context = 0;
  bool pageable_memory_access = false;
};

struct LaunchLimits {
  Id thread = 0;
  // Empty for the thread's last launch that a capture rejected.
  std::optional<uint64_t> launch;
  LimitValues values = LimitValues::unknown();
};

struct Access {
  Id thread = 0;
  uint64_t time = 0;
  AccessKind kind = AccessKind::peer;
  int32_t device = 0;
  bool granted = false;
  // Of the kind `peer`.
  int32_t peer = 0;
  // Of the kind `range`.
  uint64_t address = 0;
  uint64_t size = 0;
};

struct HostRegion {
  Id process = 0;
  HostRegionKind kind = HostRegionKind::stack;
  uint64_t start = 0;
  uint64_t end = 0;
};

}  // namespace cudatap::run
