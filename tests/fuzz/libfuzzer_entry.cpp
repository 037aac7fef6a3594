// What libFuzzer calls. It is compiled once for each target, which CUDATAP_FUZZED names.
#include <cstdint>

#include "targets/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  cudatap::fuzz::CUDATAP_FUZZED({reinterpret_cast<const std::byte*>(data), size});
  return 0;
}
