// Arrays of arguments that do not fit their kernel. Each has a healthy twin.

#include "../scenario.h"

namespace {

__global__ void fill(int* out, int count, int value) {
  if (threadIdx.x < count) out[threadIdx.x] = value;
}

// The kernel has gained a parameter, and the call has not.
template <bool kHealthy>
void short_array() {
  int* out = allocate<int>(32);
  int count = 32;
  int value = 7;
  void* arguments[8] = {&out, &count};
  if (kHealthy) arguments[2] = &value;
  cudaLaunchKernel(fill, 1, 32, arguments);  // short-array
  cudaDeviceSynchronize();
}

// A slot has the pointer in place of its address, and the driver crashes on it.
template <bool kHealthy>
void pointer_as_slot() {
  int* out = allocate<int>(32);
  int count = 32;
  int value = 7;
  void* arguments[] = {kHealthy ? static_cast<void*>(&out) : out, &count, &value};
  cudaLaunchKernel(fill, 1, 32, arguments);
  cudaDeviceSynchronize();
}

}  // namespace

int main(int argc, char** argv) {
  return play_scenario(argc, argv,
                       {{"short-array", short_array<false>},
                        {"short-array-healthy", short_array<true>},
                        {"pointer-as-slot", pointer_as_slot<false>},
                        {"pointer-as-slot-healthy", pointer_as_slot<true>}});
}
