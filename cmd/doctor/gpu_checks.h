// The self-test: cudatap's own commands, on kernels whose values are known.
#pragma once

#include "cmd/doctor/driver_checks.h"

namespace cudatap::doctor {

Check check_recording(Trials& trials, const Driver& driver, const Gpu& gpu);

// These take a GPU on which recording works.
Check check_cupti(Trials& trials, const Gpu& gpu);
Check check_hashing(Trials& trials, const Gpu& gpu);
Check check_replay(Trials& trials, const Gpu& gpu);
Check check_probes(Trials& trials, const Gpu& gpu);

}  // namespace cudatap::doctor
