// Launches of each kind of kernel. A comment names each line that cudatap must find.

#include <cuda_runtime.h>

__global__ void plain(int* out) {
  *out = 1;
}

extern "C" __global__ void unmangled(int* out) {
  *out = 2;
}

static __global__ void internal(int* out) {
  *out = 3;
}

namespace {

template <class T>
__global__ void generic(T* out) {
  *out = 4;
}

}  // namespace

namespace kernels {

__global__ void scale(int* out) {
  *out *= 2;
}

}  // namespace kernels

// It has its kernel's name.
__attribute__((noinline)) cudaError_t scale(int* out) {
  kernels::scale<<<1, 1>>>(out);  // launch 4
  return out != nullptr ? cudaSuccess : cudaErrorInvalidValue;
}

static inline __attribute__((always_inline)) void step(int* out) {
  plain<<<1, 1>>>(out);  // launch 5
}

int main() {
  int* out = nullptr;
  cudaMalloc(&out, sizeof *out);  // allocation
  plain<<<1, 1>>>(out);           // launch 0
  unmangled<<<1, 1>>>(out);       // launch 1
  internal<<<1, 1>>>(out);        // launch 2
  generic<<<1, 1>>>(out);         // launch 3
  if (scale(out) != cudaSuccess) return 1;
  step(out);  // step
  void* arguments[] = {&out};
  cudaLaunchKernel(plain, 1, 1, arguments);  // launch 6
  return cudaDeviceSynchronize();
}
