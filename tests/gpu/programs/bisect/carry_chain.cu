// Adds integers of 256 bits modulo a prime. Nothing promises that the carry flag lasts from one
// asm statement to the next. It does where they are inlined, and is lost with -G.
#include "buffers.h"

constexpr int kLimbs = 8;
constexpr int kCount = 128;

struct Big {
  uint32_t limb[kLimbs];
};

__device__ inline uint32_t add_first(uint32_t a, uint32_t b) {
  uint32_t sum;
  asm volatile("add.cc.u32 %0, %1, %2;" : "=r"(sum) : "r"(a), "r"(b));
  return sum;
}

__device__ inline uint32_t add_next(uint32_t a, uint32_t b) {
  uint32_t sum;
  asm volatile("addc.cc.u32 %0, %1, %2;" : "=r"(sum) : "r"(a), "r"(b));  // takes a carry
  return sum;
}

__device__ inline uint32_t subtract_first(uint32_t a, uint32_t b) {
  uint32_t rest;
  asm volatile("sub.cc.u32 %0, %1, %2;" : "=r"(rest) : "r"(a), "r"(b));
  return rest;
}

__device__ inline uint32_t subtract_next(uint32_t a, uint32_t b) {
  uint32_t rest;
  asm volatile("subc.cc.u32 %0, %1, %2;" : "=r"(rest) : "r"(a), "r"(b));  // takes a borrow
  return rest;
}

__device__ inline Big reduced(const Big& value, const Big& prime) {
  Big less;
  less.limb[0] = subtract_first(value.limb[0], prime.limb[0]);
  for (int i = 1; i < kLimbs; ++i) less.limb[i] = subtract_next(value.limb[i], prime.limb[i]);
  const uint32_t borrow = subtract_next(0, 0);
  return borrow != 0 ? value : less;
}

__global__ void clear_top_bits(Big* numbers) {
  numbers[blockIdx.x * blockDim.x + threadIdx.x].limb[kLimbs - 1] &= 0x1fffffff;
}

__global__ void add_modulo(Big* sums, const Big* a, const Big* b, Big prime) {
  const unsigned n = blockIdx.x * blockDim.x + threadIdx.x;
  const Big x = a[n];
  const Big y = b[n];
  Big sum;
  sum.limb[0] = add_first(x.limb[0], y.limb[0]);
  for (int i = 1; i < kLimbs; ++i) sum.limb[i] = add_next(x.limb[i], y.limb[i]);
  sums[n] = reduced(sum, prime);  // the store
}

int main() {
  Big* a = reinterpret_cast<Big*>(random_words(kCount * kLimbs));
  Big* b = reinterpret_cast<Big*>(random_words(kCount * kLimbs));
  Big* sums = zeros<Big>(kCount);
  // That of the curve BN254.
  const Big prime{{0xd87cfd47, 0x3c208c16, 0x6871ca8d, 0x97816a91, 0x8181585d, 0xb85045b6,
                   0xe131a029, 0x30644e72}};
  clear_top_bits<<<2, kCount / 2>>>(a);
  clear_top_bits<<<2, kCount / 2>>>(b);
  add_modulo<<<2, kCount / 2>>>(sums, a, b, prime);
  print_digest(sums, kCount);
}
