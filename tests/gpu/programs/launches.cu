// Launches kernels by each route that the CUDA runtime has, and prints what they computed.

#include <cooperative_groups.h>

#include <cstdio>

#include "scenario.h"

struct Span {
  double* first;
  int length;
  float scale;
};

// The most that a kernel's parameters may take, less the pointer before it.
constexpr int kLargestTable = 32764 - sizeof(int*);

struct LargeTable {
  unsigned char bytes[kLargestTable];
};

extern "C" __global__ void mix(char letter, double real, short small, Span span,
                               unsigned long long large) {
  *span.first = letter + real + small + span.length * span.scale + static_cast<double>(large >> 60);
}

extern "C" __global__ void sum_table(int* sum, const __grid_constant__ LargeTable table) {
  *sum = 0;
  for (const unsigned char byte : table.bytes) *sum += byte;
}

extern "C" __global__ void count_cluster(int offset, int* blocks) {
  unsigned size = 1;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
#endif
  *blocks = offset + static_cast<int>(size);
}

extern "C" __global__ void count_grid(int step, int* counts) {
  atomicAdd(&counts[0], step);
  cooperative_groups::this_grid().sync();
  atomicMin(&counts[1], atomicAdd(&counts[0], 0));
}

namespace {

void arguments() {
  double* results = allocate<double>(8);
  mix<<<dim3(2, 3, 4), dim3(5, 6, 7), 128>>>('A', 0.5, -3, {results + 2, 6, 0.25f},
                                             0xfedcba9876543210);
  std::printf("%g\n", fetch(results + 2));
}

void largest_arguments() {
  LargeTable table;
  for (int i = 0; i < kLargestTable; ++i) table.bytes[i] = static_cast<unsigned char>(i % 251);
  int* sum = allocate<int>();
  sum_table<<<1, 1>>>(sum, table);
  std::printf("%d\n", fetch(sum));
}

void cluster() {
  int supported = 0;
  CHECK(cudaDeviceGetAttribute(&supported, cudaDevAttrClusterLaunch, 0));
  if (supported == 0) {
    std::puts("unsupported");
    return;
  }
  cudaLaunchAttribute attribute = {};
  attribute.id = cudaLaunchAttributeClusterDimension;
  attribute.val.clusterDim = {2, 3, 1};
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(4, 6);
  config.blockDim = dim3(32);
  config.stream = create_stream();
  config.attrs = &attribute;
  config.numAttrs = 1;
  int* blocks = allocate<int>();
  CHECK(cudaLaunchKernelEx(&config, count_cluster, 100, blocks));
  std::printf("%d\n", fetch(blocks));
}

void cooperative() {
  const int start[2] = {0, 1 << 30};
  int* counts = allocate<int>(2);
  CHECK(cudaMemcpy(counts, start, sizeof(start), cudaMemcpyHostToDevice));
  int step = 3;
  void* slots[] = {&step, &counts};
  CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(count_grid), dim3(4), dim3(32), slots));
  std::printf("%d\n", fetch(counts + 1));
}

void rejected() {
  int* blocks = allocate<int>();
  count_cluster<<<1, 2048>>>(1, blocks);
  std::printf("%s\n", cudaGetErrorName(cudaGetLastError()));
  count_cluster<<<1, 1>>>(2, blocks);
  std::printf("%d\n", fetch(blocks));
}

}  // namespace

int main(int argc, char** argv) {
  return play_scenario(argc, argv,
                       {{"arguments", arguments},
                        {"largest-arguments", largest_arguments},
                        {"cluster", cluster},
                        {"cooperative", cooperative},
                        {"rejected", rejected}});
}
