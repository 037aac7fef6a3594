// Reads an index or an offset as people write it.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace cudatap {

// "16" or "0x10". Empty unless that is all of `text`, and fits.
inline std::optional<uint32_t> decimal_or_hex(std::string_view text) {
  const bool is_hexadecimal = text.starts_with("0x");
  if (is_hexadecimal) text.remove_prefix(2);
  uint32_t number = 0;
  const auto [end, failure] =
      std::from_chars(text.begin(), text.end(), number, is_hexadecimal ? 16 : 10);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace cudatap
