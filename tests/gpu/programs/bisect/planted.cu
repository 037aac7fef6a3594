// Kernels with a mistake each, which -DPLANT switches on. Those without EITHER differ by the
// compiler's options alone.
#include <cuda_fp16.h>

#include "buffers.h"

#ifdef PLANT
#define EITHER(right, wrong) wrong
#else
#define EITHER(right, wrong) right
#endif

constexpr int kThreads = 64;
constexpr int kCount = 16 * kThreads;

__global__ void branch(float* out, const float* in, int n) {
  const int i = threadIdx.x;
  const float x = in[i];
  float y;
  if (EITHER(i < n, i <= n)) {  // branch
    y = x * in[i + kThreads];
  } else {
    y = x - 3.7f;
  }
  out[i] = y * 1.3f;
}

__global__ void guard(float* out, const float* in, int n) {
  const int i = threadIdx.x;
  if (i >= EITHER(n, n - 1)) return;  // guard
  out[i] = in[i] * 1.3f;
}

__global__ void wrong_index(float* out, const float* in, int n) {
  const int row = threadIdx.x / 8;
  const int column = threadIdx.x % 8;
  const int at = row * EITHER(n, (n + 1)) + column;  // index
  const float x = in[at];                            // indexed load
  out[threadIdx.x] = x * x;
}

__global__ void constant(float* out, const float* in, int n) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += in[k * kThreads + threadIdx.x] * in[k];
  const float mean = sum * 0.11f;
  const float damped = mean * EITHER(0.9f, 0.99f);  // constant
  out[threadIdx.x] = damped * damped + mean;
}

__global__ void bound(float* out, const float* in, int n) {
  float sum = 0;
  for (int k = 0; k < EITHER(n, n - 1); ++k) {  // bound
    sum += in[k * kThreads + threadIdx.x] * in[k];
  }
  out[threadIdx.x] = sum;
}

__global__ void steps(float* out, const float* in, int n) {
  float x = in[threadIdx.x];
  for (int k = EITHER(0, 2); k < n; ++k) {  // steps
    x = fmaf(x, -0.6f * x, 1.25f);
  }
  out[threadIdx.x] = x + 0.3f;
}

__global__ void reduction(float* out, const float* in, int n) {
  __shared__ float partial[kThreads];
  const int i = threadIdx.x;
  float x = in[i];
  if (i == 4 * n + 1) x *= EITHER(0.7f, 0.6f);  // reduction
  partial[i] = x;
  for (int half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (i < half) partial[i] += partial[i + half];
  }
  if (i == 0) out[0] = partial[0];
}

__global__ void shuffle(float* out, const float* in, int n) {
  float x = in[threadIdx.x];
  if (threadIdx.x == n) x += EITHER(0.7f, 0.6f);  // shuffle
  for (int by = 16; by > 0; by /= 2) x += __shfl_down_sync(~0U, x, by);
  if (threadIdx.x % 32 == 0) out[threadIdx.x / 32] = x;
}

__global__ void fast_math(float* out, const float* in, int) {
  const float x = in[threadIdx.x] + 0.3f;
  const float y = x / in[threadIdx.x + kThreads];  // fast_math
  out[threadIdx.x] = y * 1.7f;
}

__global__ void cancellation(float* out, const float* in, int) {
  const float x = in[threadIdx.x];
  const float square = __fmul_rn(x, x) * 1.00001f;
  out[threadIdx.x] = x * x - square;  // cancellation
}

__global__ void vector(float* out, const float* in, int) {
  float4 v = reinterpret_cast<const float4*>(in)[threadIdx.x];
  v.x += v.y;
  v.z = EITHER(v.z - v.w, v.w - v.z);  // vector
  v.w *= v.z;
  reinterpret_cast<float4*>(out)[threadIdx.x] = v;
}

__global__ void halves(__half* out, const float* in, int) {
  const float x = in[threadIdx.x];
  const float y = EITHER(fmaxf, fminf)(x, in[threadIdx.x + kThreads]);  // halves
  out[threadIdx.x] = __float2half(y * 1.7f);
}

__global__ void doubles(double* out, const double* in, int n) {
  double value = 0;
  for (int k = 0; k < n; ++k) {
    value = value * in[threadIdx.x] + in[kThreads + k];  // doubles
  }
  out[threadIdx.x] = value;
}

__global__ void overflow(long long* out, const uint32_t* in, int n) {
  const int row = static_cast<int>(in[threadIdx.x] >> 2);
  const long long offset = EITHER(1LL, 1) * row * n;  // overflow
  out[threadIdx.x] = offset + in[kThreads];
}

__global__ void mix(uint32_t* out, const uint32_t* in, int n) {
  uint32_t hash = in[threadIdx.x];
  for (int k = 0; k < n; ++k) {
    hash = hash * 0x9e3779b1 + in[kThreads + k] + k;
    hash ^= hash >> 15;
    if (k == 3) hash += hash << EITHER(7, 9);  // mix
    hash = hash % 1000000007 + 5;
  }
  out[threadIdx.x] = hash;
}

__global__ void count(uint32_t* out, const uint32_t* in, int n) {
  uint32_t hits = 0;
  for (int k = 0; k < n; ++k) {
    const uint32_t digit = in[k * kThreads + threadIdx.x] % 10;
    if (EITHER(digit > 4, digit >= 4)) {  // count
      ++hits;
    }
  }
  out[threadIdx.x] = hits;
}

__global__ void atomic(uint32_t* out, const uint32_t* in, int) {
  const uint32_t word = in[threadIdx.x];
  // NOLINTNEXTLINE(bugprone-branch-clone): they differ with -DPLANT
  const uint32_t weight = word >> (threadIdx.x == 21 ? EITHER(9, 8) : 9);  // atomic
  atomicAdd(&out[word % 4], weight);
}

__global__ void scatter(float* out, const float* in, int n) {
  const int to = threadIdx.x * EITHER(n, (n - 1));  // scatter
  out[to] = in[threadIdx.x] * 1.3f;
}

__global__ void race(float* out, const float* in, int) {
  atomicAdd(out, in[(blockIdx.x + threadIdx.x) % kCount] * (1 + blockIdx.x % 97));
}

__global__ void approximation(float* out, const float* in, int) {
  const float x = in[threadIdx.x] * 1.7f;
  const float wave = sinf(x);  // approximation
  out[threadIdx.x] = wave * 0.3f;
}

__global__ void among_roundings(float* out, const float* in, int n) {
  float value = 0;
  for (int k = 0; k < n; ++k) value = value * in[threadIdx.x] + in[kThreads + k];
  if (threadIdx.x == 50) value *= EITHER(1.5f, 1.6f);  // among_roundings
  out[threadIdx.x] = value;
}

__global__ void tiles(float* out, const float* in, int) {
  constexpr int kSide = 8;
  __shared__ float left[kSide][kSide];
  __shared__ float right[kSide][kSide];
  const int row = threadIdx.x / kSide;
  const int column = threadIdx.x % kSide;
  left[row][column] = in[threadIdx.x];
  right[row][column] = in[kThreads + threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < kSide; ++k) {
    sum += left[row][k] * EITHER(right[k][column], right[column][k]);  // tiles
  }
  out[threadIdx.x] = sum;
}

__device__ float weights[4] = {0.11f, 0.27f, 0.43f, 0.19f};
__constant__ float gains[2] = {1.3f, 0.7f};

__global__ void tables(float* out, const float* in, int n) {
  float window[4];
  for (int k = 0; k < 4; ++k) window[(k + n) % 4] = in[threadIdx.x + k] * weights[k];
  const float picked = window[threadIdx.x % 4] * gains[threadIdx.x % 2];
  out[threadIdx.x] = EITHER(picked + window[0], picked - window[0]);  // tables
}

// Signed overflow is undefined, so the optimiser takes the test to hold.
__global__ void folded_test(uint32_t* out, const uint32_t* in, int) {
  const int word = static_cast<int>(in[threadIdx.x] >> 1);
  uint32_t result;
  if (word + 0x40000000 > word) {  // folded_test
    result = in[kThreads] * word;
  } else {
    result = in[kThreads + 1] ^ word;
  }
  out[threadIdx.x] = result;
}

template <class Out, class In>
void play(void (*kernel)(Out*, const In*, int), In* in, int blocks = 1, int n = 9) {
  Out* out = zeros<Out>(kCount);
  kernel<<<blocks, kThreads>>>(out, in, n);
  print_digest(out, kCount);
}

#define ON_REALS(kernel)                                \
  {                                                     \
#kernel, [] { play(kernel, random_reals(kCount)); } \
  }
#define ON_WORDS(kernel)                                \
  {                                                     \
#kernel, [] { play(kernel, random_words(kCount)); } \
  }

__global__ void by_blocks(float* out, const float* in, int) {
  out[blockIdx.x] = in[blockIdx.x];
}

__device__ float total;

// No argument leads to its result.
__global__ void hidden(const float* in) {
  printf("summing\n");
  total = in[0] * EITHER(1.7f, 1.9f);  // hidden
}

void play_hidden() {
  hidden<<<1, 1>>>(random_reals(1));
  void* place = nullptr;
  CHECK(cudaGetSymbolAddress(&place, total));
  print_digest(static_cast<float*>(place), 1);
}

int main(int argc, char** argv) {
  return play_scenario(
      argc, argv,
      {ON_REALS(branch),
       ON_REALS(guard),
       ON_REALS(wrong_index),
       ON_REALS(constant),
       ON_REALS(bound),
       ON_REALS(steps),
       ON_REALS(reduction),
       ON_REALS(shuffle),
       ON_REALS(fast_math),
       ON_REALS(cancellation),
       ON_REALS(vector),
       ON_REALS(halves),
       ON_REALS(scatter),
       ON_REALS(approximation),
       ON_REALS(among_roundings),
       ON_REALS(tiles),
       ON_REALS(tables),
       ON_WORDS(folded_test),
       ON_WORDS(overflow),
       ON_WORDS(mix),
       ON_WORDS(count),
       ON_WORDS(atomic),
       Scenario{"hidden", play_hidden},
       Scenario{"shape", [] { play(by_blocks, random_reals(kCount), EITHER(2, 1)); }},
       Scenario{"doubles", [] { play(doubles, random_reals<double>(kCount)); }},
       Scenario{"race", [] { play(race, random_reals(kCount), 4096); }},
       Scenario{"argument", [] { play(guard, random_reals(kCount), 1, EITHER(9, 10)); }},
       Scenario{"input", [] { play(vector, upload(std::vector<float>(kCount, EITHER(1, 2)))); }}});
}
