// Three kernels in a row. Other compiler options change the results of the second, and with the
// word "atomics" those of the third depend on the order in which its threads run.

#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kThreads = 256;
constexpr int kBlocks = 4096;
constexpr int kCount = kThreads * kBlocks;
constexpr int kBins = 16;

__global__ void halve(float* values) {
  values[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5f;
}

__global__ void polynomial(float* out, const float* in) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] * in[i] + in[i];
}

__global__ void total(float* bins, const float* in, bool atomics) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (atomics) {
    atomicAdd(&bins[i % kBins], in[i]);
  } else if (i < kBins) {
    bins[i] = in[i];
  }
}

int main(int count, char** /*words*/) {
  std::vector<float> host(kCount);
  for (int i = 0; i < kCount; ++i) host[i] = static_cast<float>(i % 9973) / 977.0f;
  float* in = nullptr;
  float* out = nullptr;
  float* bins = nullptr;
  cudaMalloc(&in, kCount * sizeof(float));
  cudaMalloc(&out, kCount * sizeof(float));
  cudaMalloc(&bins, kBins * sizeof(float));
  cudaMemcpy(in, host.data(), kCount * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemset(bins, 0, kBins * sizeof(float));
  halve<<<kBlocks, kThreads>>>(in);
  polynomial<<<kBlocks, kThreads>>>(out, in);
  total<<<kBlocks, kThreads>>>(bins, out, count > 1);
  halve<<<1, kBins>>>(bins);
  cudaMemcpy(host.data(), bins, kBins * sizeof(float), cudaMemcpyDeviceToHost);
  std::printf("first=%a\n", host[0]);
  return cudaGetLastError();
}
