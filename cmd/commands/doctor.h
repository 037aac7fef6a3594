// `cudatap doctor`
#pragma once

#include <cstdint>

namespace cudatap {

struct DoctorArguments {
  // Of each step, in nanoseconds. 0 is none.
  uint64_t timeout = 60'000'000'000;
  bool json = false;
};

int doctor_command(const DoctorArguments& arguments);

}  // namespace cudatap
