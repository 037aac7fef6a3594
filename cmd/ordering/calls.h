// What can be told of a timeline's step by itself.
#pragma once

#include "cmd/ordering/clock.h"
#include "cmd/run_file/address_space.h"
#include "cmd/run_file/faults.h"
#include "cmd/run_file/timeline.h"

namespace cudatap::ordering {

using run_file::Run;
using run_file::Timeline;

struct CallFacts {
  uint64_t time = 0;
  Id thread = kNoId;
  // Where it put work that runs, so kNoId also for a call that failed or was captured.
  Id stream = kNoId;
  Id site = kNoId;
  // Null for any other call.
  const run_file::Launch* launch = nullptr;
};

CallFacts facts_of(const Run& run, const Timeline::Step& step);

enum class Residence : uint8_t { device, pinned, managed, pageable };

Residence residence_of(const Run& run, const run_file::AddressSpace& space,
                       const run::CopySide& side);

// Whether some launches ran that the run does not list.
bool lacks_launches(const Run& run);

}  // namespace cudatap::ordering
