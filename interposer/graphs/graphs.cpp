#include "interposer/graphs/graphs.h"

namespace cudatap {

Graphs& Graphs::of(Recorder& recorder) {
  return recorder.made_once(recorder.graphs);
}

void Graphs::instantiated(CUgraphExec handle, CUgraph graph, uint64_t flags) {
  Entry entry{std::make_shared<Executable>(read(graph)),
              (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0};
  // An earlier one of this handle has ended with its context.
  forget(handle);
  const std::lock_guard lock(mutex_);
  if (entry.is_device_launchable) ++device_launchable_;
  executables_.emplace(handle, std::move(entry));
}

std::shared_ptr<Executable> Graphs::find(CUgraphExec handle) {
  const std::lock_guard lock(mutex_);
  const auto known = executables_.find(handle);
  return known != executables_.end() ? known->second.executable : nullptr;
}

std::shared_ptr<Executable> Graphs::forget(CUgraphExec handle) {
  const std::lock_guard lock(mutex_);
  const auto known = executables_.extract(handle);
  if (known.empty()) return nullptr;
  if (known.mapped().is_device_launchable) --device_launchable_;
  return known.mapped().executable;
}

void Graphs::forget_all() {
  const std::lock_guard lock(mutex_);
  executables_.clear();
  device_launchable_ = 0;
}

}  // namespace cudatap
