// Counts as they stand in a sentence.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cudatap {

// "1,161"
inline std::string grouped(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

// "1 kernel", "2 kernels". Give `plural` where an "s" does not make it.
inline std::string count_of(uint64_t number, std::string_view singular,
                            std::string_view plural = {}) {
  std::string text = grouped(number) + ' ';
  text += number == 1 || plural.empty() ? singular : plural;
  if (number != 1 && plural.empty()) text += 's';
  return text;
}

}  // namespace cudatap
