// One kernel for each way to read constants, or not to. The names give the expected answers:
// reads_* may read constants, and plain_* cannot.

#include <cassert>
#include <cstdio>

__constant__ float weights[8] = {1, 2, 3};
__constant__ cudaTextureObject_t constant_texture;
__constant__ float far_table[12000];  // Its end lies where offsets turn negative
__device__ int counter;

struct Table {
  int values[64];
};

__device__ __noinline__ float weight(int i) {
  return weights[i];
}

__device__ __noinline__ float twice_the_weight(int i) {
  return 2 * weight(i);
}

__device__ __noinline__ float square(float x) {
  return x * x;
}

__device__ __noinline__ float load(const float* address) {
  return *address;
}

extern "C" {

__global__ void plain_memory(const float* in, float* out) {
  __shared__ float tile[64];
  extern __shared__ float dynamic_tile[];
  tile[threadIdx.x] = in[blockIdx.x * blockDim.x];
  dynamic_tile[threadIdx.x] = in[gridDim.x];
  // Barrier 3 has the bits of a bank 3 operand.
  asm volatile("bar.sync 3, 64;" ::: "memory");
  *out = tile[1] + dynamic_tile[2];
}

__global__ void plain_math(double* wide, float* narrow) {
  *wide = exp(*wide);
  *narrow = 1 / *narrow;
}

__global__ void plain_printf(int value) {
  printf("%d\n", value);
  assert(value != 0);
}

__global__ void plain_global(int value) {
  counter += value;
}

__global__ void plain_callee(float* out) {
  *out = square(load(out));
}

__global__ void plain_indexed_parameter(int* out, Table table) {
  *out = table.values[threadIdx.x];
}

__global__ void plain_texture(float* out, cudaTextureObject_t texture) {
  *out = tex1Dfetch<float>(texture, 1);
}

__global__ void reads_operand(float* out) {
  *out *= weights[1];
}

__global__ void reads_far_offset(float* out) {
  *out *= far_table[11999];
}

__global__ void reads_by_thread(float* out) {
  *out = weights[threadIdx.x];
}

__global__ void reads_by_uniform_index(float* out, int i) {
  *out = weights[i];
}

__global__ void reads_texture_handle(float* out) {
  *out = tex1Dfetch<float>(constant_texture, 1);
}

__global__ void reads_in_callee_of_callee(float* out, int i) {
  *out = twice_the_weight(i);
}

__global__ void reads_generic_address(float* out, bool constant) {
  *out = load(constant ? weights : out);
}

__global__ void reads_by_publishing_address(const float** out) {
  *out = weights;
}

}  // extern "C"
