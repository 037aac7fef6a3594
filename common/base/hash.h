// The content hash that names code, cubins and constant values: XXH3, 128 bits.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "common/base/bytes.h"

namespace cudatap {

struct Hash {
  uint64_t high = 0;
  uint64_t low = 0;

  bool operator==(const Hash&) const = default;
  // 32 lower-case digits, as `xxhsum -H2` prints them.
  std::string hex() const;
  static std::optional<Hash> from_hex(std::string_view text);
};

Hash hash_of(Bytes bytes);

}  // namespace cudatap

template <>
struct std::hash<cudatap::Hash> {
  size_t operator()(const cudatap::Hash& value) const noexcept { return value.low; }
};
