// What a kernel does through a pointer in its arguments, as far as the run tells.
#pragma once

#include "cmd/types/typed_run.h"

namespace cudatap::ordering {

struct ArgumentUse {
  enum class Mode : uint8_t { reads, writes, unknown };

  uint32_t argument = 0;
  Mode mode = Mode::unknown;
  // For `writes`: how that is known.
  const char* reason = "";
  // It is volatile or atomic, so meant to be shared with what else is running.
  bool is_shared = false;
  // It may be a leftover, or the end of the buffer before.
  bool is_doubtful = false;
};

// The launch has a pointer at `at` in its parameter bank.
ArgumentUse use_of_argument(const types::TypedRun& typed, const run_file::Launch& launch,
                            uint32_t at);

}  // namespace cudatap::ordering
