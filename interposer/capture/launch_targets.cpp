#include "interposer/capture/launch_targets.h"

#include <array>
#include <atomic>

namespace cudatap {
namespace {

struct Remembered {
  uint64_t epoch;
  CUfunction function;
  CUstream stream;
  CUcontext current_context;
  LaunchTarget target;
};

constexpr uint64_t kNoEpoch = 0;
// Few, since this comes out of every thread's stack.
constexpr int kIndexBits = 3;

[[gnu::tls_model("initial-exec")]] constinit thread_local std::array<Remembered, 1 << kIndexBits>
    recent{};
// Global, so that it also moves on for the new recorder of a forked child.
constinit std::atomic<uint64_t> current_epoch = kNoEpoch;

size_t index_of(CUfunction function, CUstream stream) {
  return (address_of(function) ^ address_of(stream)) * 0x9e3779b97f4a7c15 >> (64 - kIndexBits);
}

}  // namespace

const LaunchTarget& LaunchTargets::find(CUfunction function, CUstream stream) {
  const uint64_t epoch = current_epoch.load(std::memory_order_acquire);
  CUcontext context = nullptr;
  driver_.current_context(&context);
  Remembered& entry = recent[index_of(function, stream)];
  if (entry.epoch != epoch || entry.function != function || entry.stream != stream ||
      entry.current_context != context) {
    const LaunchTarget target = look_up(function, stream);
    const bool lasting = target.kernel.settled && target.stream.settled;
    entry = {lasting ? epoch : kNoEpoch, function, stream, context, target};
  }
  return entry.target;
}

LaunchTarget LaunchTargets::look_up(CUfunction function, CUstream stream) {
  const uint32_t thread = threads_.current();
  const StreamRef on = contexts_.stream(stream, thread);
  return {thread, on, kernels_.find(function, on.context)};
}

void LaunchTargets::forget_all() {
  current_epoch.fetch_add(1);
}

}  // namespace cudatap
