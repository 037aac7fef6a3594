// Finds the regular expressions on which the C library would run out of time, memory or stack. It
// has no limits of its own, and twenty characters are enough.
#pragma once

#include <cstdint>
#include <string_view>

namespace cudatap {

struct PatternCost {
  // Null if it is cheap.
  const char* why_too_costly = nullptr;
  // Roughly the bytes that it takes once it is compiled.
  uint64_t compiled_size = 0;
};

// Of a POSIX extended expression, which may be malformed.
PatternCost cost_of_pattern(std::string_view expression);

}  // namespace cudatap
