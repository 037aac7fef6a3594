// The run's call sites. Each is written once, whichever processes share it.
#pragma once

#include "cmd/collect/run_writer.h"

namespace cudatap {

class SiteTable {
 public:
  explicit SiteTable(RunWriter& writer) : writer_(writer) {}

 private:
  RunWriter& writer_;
};

}  // namespace cudatap
