// Which of the driver's results tell of a fault on the GPU.
#pragma once

#include <algorithm>
#include <array>

namespace cudatap {

inline constexpr int kAssertionFailed = 710;
inline constexpr int kLaunchFailed = 719;

// From then on, nearly every call in that context gives the same result.
constexpr bool ends_context(int result) {
  // Uncorrectable ECC and NVLink errors, a contained error; an illegal address; a watchdog; an
  // assertion; the stack, an instruction, an alignment, an address space, a PC; a trap; a leak of
  // tensor memory; an MPS client that was ended; an external device.
  constexpr std::array kResults = {214, 220, 226, 700, 702, kAssertionFailed,
                                   714, 715, 716, 717, 718, kLaunchFailed,
                                   721, 810, 911};
  return std::ranges::find(kResults, result) != kResults.end();
}

}  // namespace cudatap
