// What the walk asks of the two builds. Each question may run the launch again, and throws Error
// if that fails.
#pragma once

#include "cmd/divergence/story.h"

namespace cudatap::divergence {

// A byte of global memory, or of one block's shared memory.
struct Spot {
  uint64_t address = 0;
  std::optional<run::Dimensions> block;
};

struct Shape {
  run::Dimensions grid{};
  run::Dimensions block{};

  bool operator==(const Shape&) const = default;
};

class Evidence {
 public:
  virtual ~Evidence() = default;

  virtual const traces::Code& code(Side side) const = 0;
  virtual Shape shape(Side side) const = 0;
  // At least the stores and atomics that write there, of all threads.
  virtual Both<traces::Log> writes(const Both<Spot>& spots) = 0;
  // Every instruction of these threads. The traces last as long as this does.
  virtual Both<const traces::Trace*> trace(const Both<traces::Thread>& threads) = 0;
};

// Its number in its block, which gives its warp and its lane.
inline uint32_t rank_in_block(const run::Dimensions& thread, const run::Dimensions& size) {
  return thread[0] + size[0] * (thread[1] + size[1] * thread[2]);
}

inline constexpr uint32_t kWarpSize = 32;

}  // namespace cudatap::divergence
