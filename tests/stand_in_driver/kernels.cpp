// Does on the host what one thread of each kernel in tests/programs/*.cu does. A kernel that is
// not named here has no effect.

#include <cstring>
#include <ctime>

#include "tests/stand_in_driver/state.h"

namespace stand_in {
namespace {

constexpr time_t kLongestWaitSeconds = 30;

template <class T>
T& at(CUdeviceptr address) {
  std::byte* bytes = find_bytes(address, sizeof(T));
  require(bytes != nullptr, CUDA_ERROR_ILLEGAL_ADDRESS);
  require(address % alignof(T) == 0, CUDA_ERROR_MISALIGNED_ADDRESS);
  return *reinterpret_cast<T*>(bytes);
}

}  // namespace

Work emulate(const Function& function, std::string parameters) {
  const auto argument = [&]<class T>(size_t index, T value) {
    std::memcpy(&value, &parameters[function.parameters.at(index).offset], sizeof value);
    return value;
  };
  const auto number = [&](size_t index) { return argument(index, int{}); };
  const auto pointer = [&](size_t index) { return argument(index, CUdeviceptr{}); };
  const auto variable = [&](const char* name) { return function.module->variables.at(name).first; };
  const auto store = [](CUdeviceptr address, auto value) -> Work {
    return [=] {
      at<int>(address) = value();
      return true;
    };
  };

  if (function.name == "_Z3addiiPi") {
    return store(pointer(2), [sum = number(0) + number(1)] { return sum; });
  }
  if (function.name == "store") return store(pointer(0), [value = number(1)] { return value; });
  if (function.name == "read_scale") {
    return store(pointer(0), [scale = variable("scale")] { return at<int>(scale); });
  }
  if (function.name == "read_table") {
    const CUdeviceptr entry = variable("table") + number(1);
    return store(pointer(0), [entry] { return at<unsigned char>(entry); });
  }
  if (function.name == "hold") {
    return [flags = pointer(0), deadline = std::time(nullptr) + kLongestWaitSeconds] {
      if (__atomic_load_n(&at<int>(flags), __ATOMIC_ACQUIRE) != 0) return true;
      if (std::time(nullptr) < deadline) return false;
      at<int>(flags + sizeof(int)) = 1;
      return true;
    };
  }
  return [] { return true; };
}

}  // namespace stand_in
