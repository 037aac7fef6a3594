// All that it takes to run one captured launch again, with whatever the user has changed.
#pragma once

#include "cmd/records/saved_launch.h"

namespace cudatap::replay {

// What to write to a variable of the loaded module.
struct VariableValue {
  std::string name;
  ByteBuffer bytes;
};

struct Plan {
  // The record, which outlives this: memory, function attributes, limits and the recorded result.
  const run::SavedLaunch* saved = nullptr;
  // RUN.d, for blobs::read_into.
  std::string folder;

  // It finds its __device__ variables at their recorded addresses, so those are plain memory.
  ByteBuffer cubin;
  unsigned sm = 0;
  // Mangled, as `cubin` has it.
  std::string kernel;
  std::vector<VariableValue> constants;

  run::Dimensions grid{};
  run::Dimensions block{};
  uint32_t shared = 0;
  std::optional<run::Dimensions> cluster;
  bool is_cooperative = false;
  ByteBuffer params;
  // Where each parameter is in `params`.
  std::vector<run::Parameter> layout;
};

}  // namespace cudatap::replay
