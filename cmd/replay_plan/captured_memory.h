// The contents of a captured launch's memory, from its blobs.
#pragma once

#include <functional>
#include <span>

#include "cmd/records/saved_launch.h"

namespace cudatap::replay {

enum class Moment : uint8_t { before, after };

// How many of the `size` bytes from `address` on were saved, up to the first gap.
uint64_t saved_extent(const run::SavedLaunch& saved, uint64_t address, uint64_t size);

// These take bytes that were saved. A blob that is missing or altered throws Error.
void for_each_saved(const run::SavedLaunch& saved, const std::string& folder, Moment moment,
                    uint64_t address, uint64_t size, const std::function<void(Bytes)>& take);
ByteBuffer read_saved(const run::SavedLaunch& saved, const std::string& folder, Moment moment,
                      uint64_t address, uint64_t size);

}  // namespace cudatap::replay
