// Kernels that between them use every constant bank.
//
// A kernel named store_X stores one member and reads no other, so the disassembler tells where
// that member is.

#include <cstddef>
#include <cstdint>
#include <cstdio>

struct Inner {
  char tag;
  double scale;
  short taps[3];
};

struct Config {
  char mode;
  float dt;
  Inner inner;
  int steps[5];
  const float* source;
};

struct alignas(64) Aligned {
  int first;
  int second;
};

// Parameters of more than 4,352 bytes start elsewhere, up to sm_89.
struct Large {
  int head;
  float samples[1200];
  int tail;
};

union Word {
  float real;
  uint32_t bits;
};

struct Flags {
  uint32_t low : 3;
  uint32_t high : 9;
};

__constant__ float weights[5] = {0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F};
__constant__ Config defaults = {'d', 0.5F, {'i', 2.5, {1, 2, 3}}, {10, 20, 30, 40, 50}, nullptr};
namespace ns {
// It reaches past 0x8000, from where nvdisasm prints offsets as negative.
__constant__ int table[9000] = {7, 8, 9};
}  // namespace ns
__device__ int counter;
__device__ float history[16];
__constant__ float* cursor = &history[2];

// What the compiler says, for the tests to compare with.
extern "C" {
__device__ uint32_t offsetof_dt = offsetof(Config, dt);
__device__ uint32_t offsetof_scale = offsetof(Config, inner.scale);
__device__ uint32_t offsetof_tap = offsetof(Config, inner.taps[2]);
__device__ uint32_t offsetof_step = offsetof(Config, steps[3]);
__device__ uint32_t offsetof_source = offsetof(Config, source);
__device__ uint32_t offsetof_second = offsetof(Aligned, second);
__device__ uint32_t offsetof_tail = offsetof(Large, tail);
}

__global__ void store_dt(float* out, char, Config cfg) {
  *out = cfg.dt;
}

__global__ void store_scale(double* out, char, Config cfg) {
  *out = cfg.inner.scale;
}

__global__ void store_second(int* out, Aligned aligned) {
  *out = aligned.second;
}

__global__ void store_tail(int* out, Large large) {
  *out = large.tail;
}

__global__ void store_weight(float* out) {
  *out = weights[3];
}

__global__ void store_far(int* out) {
  *out = ns::table[8500];
}

__global__ void mixed(char c, short s, int i, int j, double d, Word word, Flags flags, float* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] =
      static_cast<float>(c + s + i * j + flags.high + d * defaults.inner.scale) + word.real;
}

__global__ void no_parameters() {
  ++counter;
}

__global__ void indexed(float* out, Config cfg) {
  *out = weights[threadIdx.x] + static_cast<float>(cfg.steps[threadIdx.x]) + *cursor;
}

__global__ void greet(int value) {
  printf("hello %d\n", value);
}

__device__ __noinline__ double shape(double x) {
  return x * 3.141592653589793 + 2.718281828459045;
}

__global__ void literals(double* out) {
  *out = shape(*out * 1.2345678901234);
}

__global__ void jump(int which, volatile int* out) {
  // nvcc keeps a switch as branches for some targets, and this never.
  asm volatile(
      "{\n"
      "targets: .branchtargets first, second, third;\n"
      "brx.idx %0, targets;\n"
      "first: st.volatile.u32 [%1], 11;\n"
      "second: st.volatile.u32 [%1+4], 22;\n"
      "third: st.volatile.u32 [%1+8], 33;\n"
      "}" ::"r"(which),
      "l"(out));
}

#define TEN_TIMES(text) text text text text text text text text text text

__global__ void ramble() {
  printf(TEN_TIMES("twenty letters here "));
}

// The scenarios `add` and `load` of tests/programs can launch this one.
__global__ void add(int a, int b, int* d) {
  *d = a + b;
  ++counter;
}
