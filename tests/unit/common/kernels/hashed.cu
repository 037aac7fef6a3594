// Kernels whose hashes are compared between builds. NEIGHBOUR adds an unrelated kernel, which moves
// every variable, slot, label and symbol. EDITED changes each kernel named edited_*.

#include <cstdio>

#ifdef NEIGHBOUR
__constant__ int neighbour_limit;
__device__ int neighbour_count;

__device__ __noinline__ int neighbour_callee(int x) {
  return x * x + 1;
}

extern "C" __global__ void neighbour(int* out) {
  if (*out > neighbour_limit) printf("neighbour %d\n", neighbour_callee(neighbour_count++));
}
#endif

#ifdef EDITED
#define EDIT(before, after) after
#else
#define EDIT(before, after) before
#endif

__constant__ float gains[2];
static __device__ int first_count;
__device__ int second_count;
__device__ int third_count;

__device__ __noinline__ int callee(int x) {
  return x * EDIT(3, 5) + 1;
}

extern "C" {

__global__ void same_loop(float* out, int count) {
#pragma unroll 1
  for (int i = 0; i < count; ++i) out[i] *= gains[1];
}

__global__ void same_printf() {
  printf("%d\n", ++first_count + second_count + third_count);
}

__global__ void edited_instruction(int* out) {
  *out += EDIT(1, 2);
}

// The two differ in their low words only. Up to sm_89 they lie in bank 2.
__global__ void edited_literal(double* out) {
  *out *= EDIT(1.2345678901, 1.2345678902);
}

__global__ void edited_callee(int* out) {
  *out = callee(*out);
}

__global__ void edited_string() {
  printf(EDIT("before\n", "after!\n"));
}

__global__ void edited_global(int* out) {
  *out = EDIT(second_count, third_count);
}

__global__ void edited_constant(float* out) {
  *out = gains[EDIT(0, 1)];
}

}  // extern "C"
