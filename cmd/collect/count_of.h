// "1 launch", "3 launches".
#pragma once

#include <cstdint>
#include <string>

namespace cudatap {

inline std::string count_of(uint64_t count, const char* one, const char* many) {
  return std::to_string(count) + ' ' + (count == 1 ? one : many);
}

}  // namespace cudatap
