// Records where the process has host memory, and its stack canary.
#pragma once

#include "interposer/sink/series.h"

namespace cudatap {

class HostMemory {
 public:
  explicit HostMemory(Series& calls) : calls_(calls) {}

  // Call it before the record of each launch, and of each graph's nodes.
  void before_launch();

 private:
  Series& calls_;
};

}  // namespace cudatap
