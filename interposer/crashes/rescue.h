// Saves device memory while the GPU stands still for a core dump. Its copy engines still work then.
#pragma once

#include <memory>
#include <vector>

#include "interposer/crashes/context_progress.h"
#include "interposer/sink/recording.h"

namespace cudatap {

// Asks cudatap what to save, and saves it. It gives up if cudatap is gone, or a copy does not end.
// What cannot be written throws Error.
void rescue_memory(const Recording& recording, uint32_t process,
                   std::vector<std::shared_ptr<ContextProgress>> contexts);

}  // namespace cudatap
