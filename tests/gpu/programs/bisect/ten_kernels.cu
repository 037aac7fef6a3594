// Ten kernels in a row. Only the seventh adds to a product, so only its results depend on -fmad.
#include "buffers.h"

constexpr int kThreads = 256;
constexpr int kCount = 256 * kThreads;

__device__ unsigned element() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void scale(float* x, float factor) {
  x[element()] *= factor;
}

__global__ void shift(float* x, float offset) {
  x[element()] += offset;
}

__global__ void clamp(float* x, float most) {
  x[element()] = fminf(x[element()], most);
}

__global__ void reverse(float* to, const float* from) {
  to[element()] = from[kCount - 1 - element()];
}

__global__ void multiply(float* x, const float* y) {
  x[element()] *= y[element()];
}

__global__ void root(float* x) {
  x[element()] = sqrtf(x[element()]);
}

__global__ void relax(float* x, const float* y, float rate) {
  const unsigned i = element();
  const float gap = y[i] - x[i];
  const float moved = x[i] + rate * gap;  // fused or not
  x[i] = fmaxf(moved, 0.25f);             // the store
}

__global__ void square(float* x) {
  x[element()] *= x[element()];
}

__global__ void subtract(float* x, const float* y) {
  x[element()] -= y[element()];
}

__global__ void magnitude(float* x) {
  x[element()] = fabsf(x[element()]);
}

int main() {
  float* x = random_reals(kCount);
  float* y = zeros<float>(kCount);
  constexpr int kBlocks = kCount / kThreads;
  scale<<<kBlocks, kThreads>>>(x, 1.7f);
  shift<<<kBlocks, kThreads>>>(x, 0.3f);
  clamp<<<kBlocks, kThreads>>>(x, 2.7f);
  reverse<<<kBlocks, kThreads>>>(y, x);
  multiply<<<kBlocks, kThreads>>>(x, y);
  root<<<kBlocks, kThreads>>>(x);
  relax<<<kBlocks, kThreads>>>(x, y, 0.37f);
  square<<<kBlocks, kThreads>>>(x);
  subtract<<<kBlocks, kThreads>>>(x, y);
  magnitude<<<kBlocks, kThreads>>>(x);
  print_digest(x, kCount);
}
