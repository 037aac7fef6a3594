// The thread behind a store that faulted after its warp had exited.
#pragma once

#include "cmd/faults/unfinished.h"
#include "cmd/types/typed_run.h"

namespace cudatap::faults {

struct ComputedFault {
  // Those of the candidates in which a thread gives the instruction a bad address.
  Launches launches;
  // With one such thread of the first.
  run::FaultedWarp warp;
  // Whether that thread gets to the instruction depends on data.
  bool may_not_run = false;
  // Why there is no launch, or "" if the code and the arguments do not tell.
  std::string problem;
};

// It needs the kernel's cubin in RUN.d, and nvdisasm. Of a large grid it tries only some threads.
ComputedFault compute_fault(const types::TypedRun& typed, const Launches& candidates,
                            const run::FaultedWarp& exited);

}  // namespace cudatap::faults
