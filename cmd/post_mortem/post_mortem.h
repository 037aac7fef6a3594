// Takes from a GPU core dump what a run file keeps of it.
#pragma once

#include "cmd/records/faults.h"

namespace cudatap::post_mortem {

// Fills in the grids. It runs nvdisasm. What cannot be read is among the record's problems.
void examine(Bytes core, run::CoreDump& record);

}  // namespace cudatap::post_mortem
