// Finds the regular expressions on which the C library would run out of time, memory or stack. It
// has no limits of its own, and twenty characters are enough.
#pragma once

#include <cstdint>
#include <string_view>

namespace cudatap {

// Null if the POSIX extended expression is cheap, or else why it is not. It may be malformed.
const char* why_too_costly(std::string_view expression);

// Roughly the bytes that it takes once it is compiled.
uint64_t compiled_size_of(std::string_view expression);

}  // namespace cudatap
