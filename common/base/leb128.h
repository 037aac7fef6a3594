// DWARF's numbers of variable length.
#pragma once

#include <algorithm>

#include "common/base/checked_reader.h"

namespace cudatap {

inline uint64_t next_leb128(CheckedReader& reader, bool is_signed) {
  uint64_t value = 0;
  for (unsigned shift = 0;;) {
    const auto byte = reader.next<uint8_t>();
    if (shift < 64) value |= uint64_t{byte & 0x7fU} << shift;
    shift = std::min(shift + 7, 64U);
    if ((byte & 0x80) != 0) continue;
    return is_signed && (byte & 0x40) != 0 && shift < 64 ? value | ~uint64_t{0} << shift : value;
  }
}

inline uint64_t next_unsigned(CheckedReader& reader) {
  return next_leb128(reader, false);
}

inline int64_t next_signed(CheckedReader& reader) {
  return static_cast<int64_t>(next_leb128(reader, true));
}

}  // namespace cudatap
