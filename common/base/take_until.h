// Takes a text apart at its separators.
#pragma once

#include <algorithm>
#include <string_view>

namespace cudatap {

// Moves what stands before `separator` out of `text`, or all of it. The separator is dropped.
inline std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + separator.size(), text.size()));
  return taken;
}

}  // namespace cudatap
