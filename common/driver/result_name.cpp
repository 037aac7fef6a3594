#include "common/driver/result_name.h"

namespace cudatap {

std::string result_name(int code) {
  static constexpr struct {
    int code;
    const char* name;
  } kNames[] = {
#include "result_names.inc"
      // CUDA 13.0 has these, and 12.4 does not.
      {36, "CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER"},
      {226, "CUDA_ERROR_CONTAINED"},
      {721, "CUDA_ERROR_TENSOR_MEMORY_LEAK"},
      {916, "CUDA_ERROR_KEY_ROTATION"},
  };
  for (const auto& entry : kNames) {
    if (entry.code == code) return entry.name;
  }
  return "CUDA error " + std::to_string(code);
}

}  // namespace cudatap
