// The parts of `doctor` that touch the driver or run a tool, and so may hang or crash. Each runs in
// a process of its own: `cudatap doctor-step FACTS STEP ARGUMENTS...`.
//
//   STEP      ARGUMENTS           Facts
//   library   PATH                loaded
//   driver                        path, version, gpus, name.N, sm.N
//   debugger                      path
//   kernel    GPU                 out, cupti
//   probes    SM
//   ptxas     PROGRAM SM CUBIN    (it writes CUBIN)
//   nvcc      PROGRAM SM SOURCE   (it writes SOURCE)
//   nvdisasm  PROGRAM CUBIN
//
// All may tell `doing`, what they are at, and `failure`.
#pragma once

#include <string>
#include <vector>

namespace cudatap::doctor {

inline constexpr const char* kStepVerb = "doctor-step";

// `words` start with the step. Returns the exit code.
int run_step(const std::string& facts, const std::vector<std::string>& words);

}  // namespace cudatap::doctor
