// Kernels that read each parameter whole, by instructions of every width. They are never run.

#include <cstdint>

__global__ void doubles(double* out, double factor, double addend, double limit) {
  *out = *out * factor;
  if (out[1] < limit) out[2] += addend;
}

__global__ void conversions(float* out, double d, float f, int64_t l, int i) {
  out[0] = static_cast<float>(d);
  out[1] = static_cast<float>(l);
  *reinterpret_cast<double*>(out + 2) = f;
  *reinterpret_cast<double*>(out + 4) = i;
}

__global__ void wide(char* base, int stride) {
  base[static_cast<int64_t>(static_cast<int>(threadIdx.x)) * stride] = 1;
}

__global__ void small(int* out, signed char a, unsigned char b, short c) {
  *out = a * b + c;
}

// PTX in place of cuda_fp16.h, which is slow to compile.
__global__ void halves(volatile uint16_t* out, uint16_t low, uint16_t high) {
  uint16_t sum = *out;
  asm("add.f16 %0, %0, %1; mul.f16 %0, %0, %2;" : "+h"(sum) : "h"(low), "h"(high));
  *out = sum;
}

__global__ void texture(float* out, cudaTextureObject_t handle) {
  *out = tex1Dfetch<float>(handle, static_cast<int>(threadIdx.x));
}

__device__ __forceinline__ float scaled(float x, float by) {
  return x * by;
}

__global__ void inlined(float* out, float by) {
  *out = scaled(*out, by);
}

// ptxas puts the offsets of these arrays in the displacement, in a register or among the literals.
__constant__ float taps[9];
__constant__ int codes[32];
__constant__ float matrix[3][3];
__constant__ double gain = 2.5;

__global__ void subscripts(volatile float* out, int radius) {
  *out = matrix[threadIdx.x][threadIdx.y];
  *out = static_cast<float>(codes[radius]);
#pragma unroll 1
  for (int k = -radius; k <= radius; ++k) *out = taps[k + 4];
}
