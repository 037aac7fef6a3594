// The places in a launch's arguments and constants from which it points to buffers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cmd/types/typed_run.h"

namespace cudatap::diff {

// A place is an offset in the parameter bank, or this plus an offset in the constant bank.
inline constexpr uint32_t kAmongConstants = 1U << 31;

struct BufferPointer {
  uint32_t place;
  run::Id allocation;
  uint64_t offset;
};

// Those that the kernel may follow, into memory that is there, in the order of their places.
void find_buffer_pointers(const types::TypedRun& typed, const run_file::Launch& launch,
                          std::vector<BufferPointer>& found);

struct PlaceDescription {
  // Empty for a constant.
  std::optional<uint32_t> argument;
  const types::Variable* variable = nullptr;
  // From the variable's start.
  uint32_t at = 0;
  // "cfg.weights", or as much of that as is known.
  std::string path;
  run::Id allocation = run_file::kNoId;

  // "argument 2", "argument 2+0x8" or "constant table+0x8".
  std::string name() const;
};

// `place` must be one of the launch's.
PlaceDescription describe_place(const types::TypedRun& typed, const run_file::Launch& launch,
                                uint32_t place);

}  // namespace cudatap::diff
