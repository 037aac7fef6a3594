// A plan's kernel, loaded and set up as it was in the recording.
#pragma once

#include <chrono>

#include "cmd/replay_gpu/gpu.h"
#include "cmd/replay_plan/plan.h"

namespace cudatap::replay {

struct KernelRun {
  // Empty if it was still running at the limit. The process cannot use the GPU again then.
  run::Result result;
  // Between two events. Only where it succeeded.
  double microseconds = 0;
};

// All of it throws Error, also where the driver rejects the launch.
class LoadedKernel {
 public:
  LoadedKernel(Gpu& gpu, const Plan& plan);
  ~LoadedKernel();
  LoadedKernel(const LoadedKernel&) = delete;
  LoadedKernel& operator=(const LoadedKernel&) = delete;

  KernelRun run(std::optional<std::chrono::nanoseconds> limit) const;

 private:
  void raise_limit(CUlimit limit, size_t wanted) const;
  void set_attributes() const;
  void write_constants() const;
  CUresult launch() const;
  run::Result await_end(std::optional<std::chrono::nanoseconds> limit) const;

  const OwnDriver& driver_;
  CUstream stream_;
  const Plan& plan_;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
  CUevent start_ = nullptr;
  CUevent end_ = nullptr;
};

}  // namespace cudatap::replay
