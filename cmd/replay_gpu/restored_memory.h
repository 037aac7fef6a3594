// A captured launch's memory, on the GPU and at its recorded addresses.
#pragma once

#include "cmd/replay_gpu/gpu.h"
#include "cmd/replay_plan/address_ranges.h"
#include "cmd/replay_plan/plan.h"

namespace cudatap::replay {

// All of it throws Error.
class RestoredMemory {
 public:
  // It maps the pages, and fills nothing yet.
  RestoredMemory(Gpu& gpu, const Plan& plan);
  ~RestoredMemory() { unmap(); }
  RestoredMemory(const RestoredMemory&) = delete;
  RestoredMemory& operator=(const RestoredMemory&) = delete;

  // Makes it as it was before the launch. After `read`, only what that found changed is written.
  void restore();

  // On any thread, for the pieces that are not as the recorded launch left them.
  using Visit = std::function<void(size_t piece, Bytes content)>;
  // Gives a digest of all pieces.
  Hash read(const Visit& visit);

 private:
  // The pieces that go through one half of the staging memory.
  struct Batch {
    std::vector<size_t> pieces;
    std::vector<std::span<std::byte>> places;
  };

  void map(const Range& range);
  void unmap();
  void clear_gaps() const;
  std::vector<Batch> batches_of(const std::vector<size_t>& pieces, uint64_t& total) const;
  void wait() const;

  Gpu& gpu_;
  const Plan& plan_;
  const std::vector<run::Piece>& pieces_;
  std::vector<Range> mapped_;
  // By piece: what it holds now, or zero.
  std::vector<Hash> held_;
};

}  // namespace cudatap::replay
