#include "common/driver/result_name.h"

namespace cudatap {

std::string result_name(int code) {
  static constexpr struct {
    int code;
    const char* name;
  } kNames[] = {
#include "result_names.inc"
  };
  for (const auto& entry : kNames) {
    if (entry.code == code) return entry.name;
  }
  return "CUDA error " + std::to_string(code);
}

}  // namespace cudatap
