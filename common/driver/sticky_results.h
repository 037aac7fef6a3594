// The results with which the driver answers every call once a kernel has faulted.
#pragma once

#include <algorithm>
#include <array>

namespace cudatap {

// By number, since older toolkits lack some of the names. cuda.h says of each that any further work
// returns the same error, or that the context cannot be used.
constexpr bool is_sticky(int result) {
  constexpr std::array kSticky = {214, 220, 226, 700, 702, 710, 714, 715,
                                  716, 717, 718, 719, 721, 810, 911};
  return std::ranges::count(kSticky, result) != 0;
}

}  // namespace cudatap
