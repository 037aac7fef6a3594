// The GPU that replays run on, with their addresses reserved.
#pragma once

#include <span>

#include "cmd/blobs/workers.h"
#include "cmd/own_driver/own_driver.h"
#include "cmd/replay_plan/address_ranges.h"

namespace cudatap::replay {

// A process has one, for the rest of its life.
class Gpu {
 public:
  // It takes the first GPU of architecture `sm`, or else the first. Where an address is taken, it
  // starts the process again, so nothing may have been printed. Throws Error.
  Gpu(std::span<const run::SavedLaunch* const> launches, unsigned sm);

  const OwnDriver& driver() const { return driver_; }
  CUdevice device() const { return device_; }
  unsigned sm() const { return sm_; }
  CUstream stream() const { return stream_; }
  // Pinned, and of at least two pages.
  std::span<std::byte> staging() const { return staging_; }
  blobs::Workers& workers() { return workers_; }

  // A fault has ended the context. This makes another, or throws Error.
  void start_afresh();

 private:
  void choose_device(unsigned sm);
  void open_context();

  // They come first: cuda-gdb cannot follow a process that starts again with the driver loaded.
  std::vector<Range> ranges_;
  OwnDriver driver_;
  CUdevice device_ = 0;
  unsigned sm_ = 0;
  CUstream stream_ = nullptr;
  std::span<std::byte> staging_;
  size_t staging_size_ = 0;
  blobs::Workers workers_;
};

}  // namespace cudatap::replay
