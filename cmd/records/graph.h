// The records of graphs and their launches.
#pragma once

#include "cmd/records/records.h"

namespace cudatap::run {

struct GraphLaunch {
  Id thread = 0;
  Id stream = 0;
  uint64_t time = 0;
  uint64_t handle = 0;
  Result result;
};

}  // namespace cudatap::run
