#include "cmd/replay_gpu/gpu.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/replay_gpu/process_layout.h"
#include "common/base/error.h"

namespace cudatap::replay {
namespace {

constexpr uint64_t kLargestStaging = uint64_t{64} << 20;

// It may start the process again.
std::vector<Range> ranges_for(std::span<const run::SavedLaunch* const> launches) {
  std::vector<Range> pages;
  for (const run::SavedLaunch* saved : launches) {
    for (const Range& range : pages_of(saved->pieces)) pages.push_back(range);
  }
  std::vector<Range> ranges = rounded_out(std::move(pages), kReservationUnit);
  avoid_recorded_layout(ranges);
  return ranges;
}

size_t staging_size_for(std::span<const run::SavedLaunch* const> launches) {
  uint64_t most = 0;
  for (const run::SavedLaunch* saved : launches) {
    uint64_t size = 0;
    for (const run::Piece& piece : saved->pieces) size += piece.size;
    most = std::max(most, size);
  }
  return std::clamp(most / run::kGpuPage * 2 * run::kGpuPage, 2 * run::kGpuPage, kLargestStaging);
}

}  // namespace

Gpu::Gpu(std::span<const run::SavedLaunch* const> launches, unsigned sm)
    : ranges_(ranges_for(launches)), staging_size_(staging_size_for(launches)) {
  CUDATAP_CALL(driver_, cuInit, 0U);
  for (const Range& range : ranges_) {
    CUdeviceptr granted = 0;
    CUDATAP_CALL(driver_, cuMemAddressReserve, &granted, range.size, 0, range.address, 0);
    if (granted == range.address) continue;
    start_again_elsewhere();
    throw Error(fmt::format(
        "the memory has to be at its recorded addresses, and those from {:#x} to {:#x} are taken "
        "in every process that was tried; capture it again with --keep-aslr",
        range.address, range.end()));
  }
  choose_device(sm);
  open_context();
}

void Gpu::choose_device(unsigned sm) {
  int count = 0;
  CUDATAP_CALL(driver_, cuDeviceGetCount, &count);
  while (device_ < count && architecture_of(driver_, device_) != sm) ++device_;
  if (device_ == count) device_ = 0;
  sm_ = architecture_of(driver_, device_);
}

void Gpu::open_context() {
  CUcontext context = nullptr;
  void* pinned = nullptr;
  CUDATAP_CALL(driver_, cuDevicePrimaryCtxRetain, &context, device_);
  CUDATAP_CALL(driver_, cuCtxSetCurrent, context);
  CUDATAP_CALL(driver_, cuStreamCreate, &stream_, CU_STREAM_DEFAULT);
  CUDATAP_CALL(driver_, cuMemHostAlloc, &pinned, staging_size_, 0U);
  staging_ = {static_cast<std::byte*>(pinned), staging_size_};
}

void Gpu::start_afresh() {
  CUDATAP_CALL(driver_, cuDevicePrimaryCtxReset_v2, device_);
  open_context();
}

}  // namespace cudatap::replay
