// The width of a load, a store or an atomic.
#pragma once

#include <utility>

#include "cmd/decoding/spelling.h"
#include "cmd/sass/statement.h"

namespace cudatap::decoding {

// By its modifiers. The registers do not tell it, since they are whole words, and RZ is none.
inline uint32_t bytes_moved(const Spelling& spelling) {
  constexpr std::pair<std::string_view, uint32_t> kWidths[] = {
      {" U8 S8 ", 1},
      {" U16 S16 ", 2},
      {" 64 U64 S64 F64 F32x2 F16x4 BF16x4 ", 8},
      {" 128 F32x4 F16x8 BF16x8 ", 16},
      {" 256 ", 32}};
  for (const auto& [names, size] : kWidths) {
    for (const std::string_view modifier : spelling.modifiers) {
      if (sass::is_among(names, modifier)) return size;
    }
  }
  return sizeof(uint32_t);
}

}  // namespace cudatap::decoding
