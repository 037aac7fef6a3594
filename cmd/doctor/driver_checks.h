// The driver, its GPUs, and its library for core dumps.
#pragma once

#include "cmd/doctor/report.h"
#include "cmd/doctor/trials.h"

namespace cudatap::doctor {

struct Gpu {
  unsigned ordinal = 0;
  std::string name;
  unsigned sm = 0;
};

struct Driver {
  Check check;
  // 12040 for CUDA 12.4.
  uint64_t version = 0;
  // Empty unless it works.
  std::vector<Gpu> gpus;

  bool tells_parameters() const { return version >= 12040; }
  bool dumps_cores() const { return version >= 12050; }
};

Driver check_driver(Trials& trials);
Check check_core_dumps(Trials& trials, const Driver& driver);

}  // namespace cudatap::doctor
