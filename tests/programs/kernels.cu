// The kernels of the test programs. tests/stand_in_driver/kernels.cpp imitates those that have an
// effect. With -DCHANGED, and for any architecture but sm_90, `add` has other code.

#include <cuda.h>

#include "arguments.h"

struct Tiles {
  int count;
  CUtensorMap maps[2];
};

__device__ int counter;

__constant__ int scale = 3;
__constant__ float weights[4] = {0.5f, 0.25f, 0.125f, -0.0f};
__constant__ int* target;
__constant__ int* counter_address = &counter;
static __constant__ int file_local = 7;

namespace physics {
__constant__ double gravity = 9.81;
}

namespace {
__constant__ int unnamed = 11;
}

__global__ void add(int a, int b, int* d) {
#if defined(CHANGED) || __CUDA_ARCH__ != 900
  __threadfence();
#endif
  *d = a + b;
}

// Has the code read its arguments, to no effect. diff ignores those that it does not.
template <class... Values>
__device__ __forceinline__ void keep(Values... values) {
  if (((clock64() == static_cast<long long>(values)) || ...)) __nanosleep(1);
}

__device__ __forceinline__ size_t bits_of(const void* address) {
  return reinterpret_cast<size_t>(address);
}

__global__ void mixed(char a, double b, short c, float d, unsigned long long e, Settings f) {
  keep(a, b, c, d, e, f.steps, f.dt, bits_of(f.output));
}

__device__ __noinline__ int scale_in_callee() {
  return scale;
}

extern "C" {

__global__ void nothing() {}

__global__ void tag(int first, int second) {
  keep(first, second);
}

__global__ void pointers(void* first, void* second) {
  keep(bits_of(first), bits_of(second));
}

__global__ void largest(const __grid_constant__ Largest all) {
  keep(bits_of(&all));
}

__global__ void descriptors(const __grid_constant__ CUtensorMap map,
                            const __grid_constant__ Tiles tiles) {
  keep(bits_of(&map), bits_of(&tiles));
}

__global__ void store(int* address, int value) {
  *address = value;
}

__global__ void read_scale(int* out) {
  *out = scale;
}

__global__ void read_in_callee(int* out) {
  *out = scale_in_callee();
}

// The load is an ordinary one, from an address that may be a constant's.
__global__ void read_by_address(int* out, int from_out) {
  const int* volatile address = from_out != 0 ? out : &scale;
  *out = *address;
}

// Keeps the compiler from dropping the constants that no other kernel reads.
__global__ void read_others(double* out) {
  *out =
      weights[threadIdx.x] + *target + *counter_address + file_local + physics::gravity + unnamed;
}

// Holds its stream until the host sets flags[0]. If that never happens, it sets flags[1] and ends.
__global__ void hold(volatile int* flags) {
  const auto now = [] {
    unsigned long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
  };
  const unsigned long long deadline = now() + 5'000'000'000;
  while (flags[0] == 0) {
    if (now() > deadline) {
      flags[1] = 1;
      return;
    }
  }
}
}
