// Folds numbers into a 64-bit key. Keys steer matching and grouping; values decide what differs.
#pragma once

#include <cstdint>
#include <string_view>

#include "common/base/hash.h"

namespace cudatap::diff {

constexpr uint64_t mix(uint64_t key, uint64_t value) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  key = (key + 1) * kGoldenRatio;
  key = ((key ^ key >> 32) + value) * kGoldenRatio;
  return key ^ key >> 29;
}

inline uint64_t key_of(std::string_view text) {
  return hash_of(as_bytes(text)).low;
}

}  // namespace cudatap::diff
