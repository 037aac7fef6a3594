// Takes nvdisasm's lines apart.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/base/take_until.h"
#include "common/base/trimmed.h"

namespace cudatap::sass {

using cudatap::take_until;
using cudatap::trimmed;

inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

// Empty unless all of `text` is digits.
inline std::optional<uint32_t> number_in(std::string_view text, int base) {
  uint32_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number, base);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace cudatap::sass
