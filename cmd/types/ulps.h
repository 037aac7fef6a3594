// How far apart two floating-point numbers are, in units in the last place.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cmd/records/type.h"

namespace cudatap::types {

// Of two finite numbers of `size` bytes, in the low bits of `one` and `other`. Values of one sign
// are in the order of their bits.
inline uint64_t ulps_apart(run::TypeKind kind, uint32_t size, uint64_t one, uint64_t other) {
  const uint64_t top = uint64_t{1} << (8 * size - 1);
  const uint64_t sign = kind == run::TypeKind::float8_e8m0 ? 0 : top;
  const uint64_t magnitude = (top | (top - 1)) & ~sign;
  const auto [low, high] = std::minmax({one & magnitude, other & magnitude});
  return ((one ^ other) & sign) != 0 ? high + low : high - low;
}

}  // namespace cudatap::types
