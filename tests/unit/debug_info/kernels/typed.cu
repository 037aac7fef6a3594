// Launches one kernel for each kind of type, with fixed values that are all distinct and not zero.
//
// usage: typed [BYTE]    Padding holds BYTE, by default 0.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "typed.h"

using Number = LargeUint<uint32_t, 12>;

__constant__ float scale;
__constant__ float weights[4];
__constant__ Grid c_grid;
__constant__ Number c_modulus;
__constant__ Particle c_particle;
__constant__ Modes c_modes;
__constant__ Flags c_flags;
__constant__ Tagged c_tagged;
__constant__ Narrow c_narrow;
__constant__ Vectors c_vectors;
namespace ns {
__constant__ Config c_config;
}

// Reads every byte, at offsets that the compiler knows.
template <class T>
__device__ unsigned sum(const T& value) {
  unsigned total = 0;
#pragma unroll
  for (size_t i = 0; i < sizeof(T); ++i) total += reinterpret_cast<const unsigned char*>(&value)[i];
  return total;
}

__global__ void scalars(unsigned* out, char letter, bool flag, short small, uint32_t count,
                        long offset, float ratio, double precise) {
  *out = letter + flag + small + count + offset + sum(ratio * scale) + sum(precise) +
         sum(weights[3]) + sum(weights[count % 4]);
}

namespace ns {
__global__ void structs(unsigned* out, Config cfg) {
  *out = sum(cfg) + sum(c_config);
}
}  // namespace ns

__global__ void arrays(unsigned* out, const __grid_constant__ Grid grid) {
  *out = sum(grid) + sum(c_grid);
}

template <class Limb, int kLimbs>
__global__ void templates(unsigned* out, LargeUint<Limb, kLimbs> number) {
  *out = sum(number) + sum(c_modulus);
}

__global__ void bases(unsigned* out, Particle particle) {
  *out = sum(particle) + sum(c_particle);
}

__global__ void enums(unsigned* out, Modes modes, Direction direction) {
  *out = sum(modes) + sum(direction) + sum(c_modes);
}

__global__ void bit_fields(unsigned* out, Flags flags) {
  *out = sum(flags) + sum(c_flags);
}

__global__ void unions(unsigned* out, Tagged tagged, Word word) {
  *out = sum(tagged) + sum(word) + sum(c_tagged);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes values
__global__ void narrow_floats(unsigned* out, Narrow narrow, __half half) {
  *out = sum(narrow) + sum(half) + sum(c_narrow);
}

__global__ void vectors(unsigned* out, Vectors shapes, float2 point) {
  *out = sum(shapes) + sum(point) + sum(c_vectors);
}

__global__ void unusual(unsigned* out, Unusual rare) {
  *out = sum(rare);
}

template <class... Values>
__global__ void packs(unsigned* out, Values... values) {
  *out = (sum(values) + ...);
}

template <class Body>
__global__ void apply(unsigned* out, Body body) {
  *out = body(threadIdx.x);
}

namespace {

int padding = 0;

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "typed: %s\n", cudaGetErrorString(result));
  std::exit(1);
}

// Each `n` gives other values.
void set(ns::Config& config, int n) {
  config.tag = static_cast<char>('a' + n);
  config.dt = 0.01 * n;
  config.steps = 100 + n;
  config.verbose = true;
  config.range.low = static_cast<short>(-10 - n);
  config.range.high = 20 + n;
  config.input = reinterpret_cast<const float*>(uintptr_t{0x1000} * n);
  config.count = 5000000000 + n;
}

void set(Grid& grid, int n) {
  for (int i = 0; i < 6; ++i) grid.weights[i / 3][i % 3] = static_cast<float>(10 * n + i) + 0.5F;
  for (int i = 0; i < 2; ++i) {
    grid.ranges[i].low = static_cast<short>(-10 * n - i);
    grid.ranges[i].high = 100 * n + i;
  }
  std::memcpy(grid.label, n == 1 ? "first" : "other", sizeof grid.label);
}

void set(Number& number, int n) {
  for (int i = 0; i < 12; ++i) number.limbs[i] = 1000000 * n + i + 1;
}

void set(Particle& particle, int n) {
  particle.x = 1.5F * static_cast<float>(n);
  particle.y = -2.25F * static_cast<float>(n);
  particle.sign = n == 1 ? '+' : '-';
  particle.amount = 0.125 * n;
  particle.id = static_cast<unsigned short>(40 + n);
}

void set(Modes& modes, int n) {
  modes.direction = n == 1 ? Direction::back : Direction::forward;
  modes.colour = n == 1 ? green : blue;
  modes.mask = n == 1 ? Mask::high : Mask::low;
}

void set(Flags& flags, int n) {
  flags.ready = 1;
  flags.delta = -6 - n;
  flags.wide = 100000 + n;
  flags.colour = n == 1 ? blue : red;
  flags.large = 600000000000 + n;
  flags.last = true;
}

void set(Word& word, int n) {
  word.real = 1.1F * static_cast<float>(n);
}

void set(Tagged& tagged, int n) {
  tagged.kind = static_cast<char>('p' + n);
  tagged.fraction = 0.75F * static_cast<float>(n);
  tagged.cell.row = static_cast<short>(10 + n);
  tagged.cell.column = static_cast<short>(20 + n);
  set(tagged.word, n + 1);
}

void set(Narrow& narrow, int n) {
  const auto times = static_cast<float>(n);
  narrow.half = __float2half(1.5F * times);
  narrow.brain = __float2bfloat16(-2.5F * times);
  narrow.e4m3 = __nv_fp8_e4m3(0.875F * times);
  narrow.e5m2 = __nv_fp8_e5m2(-6.0F * times);
  narrow.halves = __floats2half2_rn(0.25F * times, 7.0F * times);
  narrow.brains = __floats2bfloat162_rn(9.0F * times, -0.625F * times);
}

void set(Vectors& shapes, int n) {
  const auto times = static_cast<float>(n);
  shapes.pixel = make_uchar3(10 + n, 20 + n, 30 + n);
  shapes.colour = make_float4(0.5F * times, 1.5F * times, 2.5F * times, 3.5F * times);
  shapes.corner = make_int2(-40 - n, 50 + n);
  shapes.extent = make_uint3(60 + n, 70 + n, 80 + n);
}

void set(Unusual& rare, int n) {
  rare.huge = -(static_cast<__int128>(n) << 100);
  rare.field = &ns::Range::high;
  rare.callback = reinterpret_cast<void (*)(int, float)>(uintptr_t{0x2000});
  rare.rows = reinterpret_cast<float(*)[3]>(uintptr_t{0x3000});
  rare.signed_wide = -9000000000;
}

// A copy need not keep padding, so these values reach CUDA by their address.
template <class T>
T* filled(int n) {
  static T value;
  std::memset(static_cast<void*>(&value), padding, sizeof value);
  set(value, n);
  return &value;
}

template <class T>
void upload(const T& symbol) {
  check(cudaMemcpyToSymbol(symbol, filled<T>(2), sizeof(T)));
}

template <class... Parameters>
void launch(void (*kernel)(Parameters...), Parameters*... values) {
  void* arguments[] = {values...};
  check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), 1, 1, arguments, 0, nullptr));
}

}  // namespace

void launch_lambdas(unsigned* out) {
  char shift = 3;
  double gain = 2.5;
  int bias = 17;
  apply<<<1, 1>>>(out, [=] __device__(unsigned i) { return (i << shift) + sum(gain) + bias; });
  short step = 9;
  float limit = 6.5F;
  apply<<<1, 1>>>(
      out, [=] __host__ __device__(unsigned i) { return i * step + static_cast<unsigned>(limit); });
}

int main(int argc, char** argv) {
  if (argc > 1) padding = static_cast<int>(std::strtol(argv[1], nullptr, 0));
  unsigned* out = nullptr;
  check(cudaMalloc(&out, sizeof *out));

  const float host_scale = 0.5F;
  const float host_weights[4] = {0.1F, 0.2F, 0.3F, 0.4F};
  check(cudaMemcpyToSymbol(scale, &host_scale, sizeof scale));
  check(cudaMemcpyToSymbol(weights, host_weights, sizeof weights));
  upload(ns::c_config);
  upload(c_grid);
  upload(c_modulus);
  upload(c_particle);
  upload(c_modes);
  upload(c_flags);
  upload(c_tagged);
  upload(c_narrow);
  upload(c_vectors);

  Direction direction = Direction::forward;
  __half half = __float2half(0.375F);
  float2 point = make_float2(8.5F, -9.5F);
  scalars<<<1, 1>>>(out, 'x', true, -300, 4000000001, -5000000000, 1.25F, 0.001);
  launch(ns::structs, &out, filled<ns::Config>(1));
  launch(arrays, &out, filled<Grid>(1));
  launch(templates<uint32_t, 12>, &out, filled<Number>(1));
  launch(bases, &out, filled<Particle>(1));
  launch(enums, &out, filled<Modes>(1), &direction);
  launch(bit_fields, &out, filled<Flags>(1));
  launch(unions, &out, filled<Tagged>(1), filled<Word>(1));
  launch(narrow_floats, &out, filled<Narrow>(1), &half);
  launch(vectors, &out, filled<Vectors>(1), &point);
  launch(unusual, &out, filled<Unusual>(1));
  packs<<<1, 1>>>(out, 7, 8.5, Position{9.5F, 10.5F});
  launch_lambdas(out);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  check(cudaFree(out));
}
