// Launches for `replay --code`, `--set`, `--sweep` and `--export`. With -DOFFSET=N, `step` and
// `walk` compute something else.

#include <vector>

#include "../scenario.h"

#ifndef OFFSET
#define OFFSET 0
#endif

constexpr int kCount = 64;

struct Config {
  float dt;
  int steps;
};

struct Node {
  int value;
  Node* next;
};

__constant__ float weights[4] = {1, 2, 3, 4};
__constant__ int factor = 1;

// These have other mangled names in each build.
namespace {

__device__ int visits;

__global__ void walk(const Node* node, int* sum) {
  for (*sum = OFFSET; node != nullptr; node = node->next) {
    *sum += node->value * factor;
    ++visits;
  }
}

}  // namespace

// Every result is exact, so it does not depend on how it is compiled.
__global__ void step(float* x, int n, Config cfg) {
  const int i = static_cast<int>(threadIdx.x);
  if (i < n) x[i] += cfg.dt * static_cast<float>(cfg.steps) * weights[i % 4] + OFFSET;
}

// PTX lets ptxas fuse the two, which it does from -O1 on. That keeps the product's low bits.
__global__ void fuse(float* x, float a, float b) {
  float product = 0;
  asm volatile("mul.f32 %0, %1, %1;" : "=f"(product) : "f"(a));
  asm volatile("add.f32 %0, %1, %2;" : "=f"(*x) : "f"(product), "f"(b));
}

__global__ void poke(int* address) {
  *address = 1;
}

// It needs its function attribute, and its cluster.
__global__ void clustered(unsigned* ranks) {
  extern __shared__ unsigned room[];
  unsigned rank = 0;
#if __CUDA_ARCH__ >= 900
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
#endif
  room[16000] = rank;
  __syncthreads();
  ranks[blockIdx.x] = room[16000] + 1;
}

// Only a cooperative launch has the address of a grid's barrier in these registers.
__global__ void together(unsigned* is_cooperative) {
  unsigned high = 0;
  unsigned low = 0;
  asm("mov.u32 %0, %%envreg1;" : "=r"(high));
  asm("mov.u32 %0, %%envreg2;" : "=r"(low));
  *is_cooperative = (high | low) != 0 ? 1 : 0;
}

template <typename T>
T* upload(const std::vector<T>& values) {
  T* memory = allocate<T>(values.size());
  CHECK(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

void play_step() {
  const float uploaded[] = {2, 4, 6, 8};
  CHECK(cudaMemcpyToSymbol(weights, uploaded, sizeof uploaded));
  float* x = upload(std::vector<float>(kCount, 1));
  step<<<1, kCount>>>(x, kCount, {0.5f, 3});
  std::printf("first=%g\n", fetch(x));
}

void play_list() {
  const int three = 3;
  CHECK(cudaMemcpyToSymbol(factor, &three, sizeof three));
  CHECK(cudaMemcpyToSymbol(visits, &three, sizeof three));
  Node* head = nullptr;
  for (int value = 1; value <= 5; ++value) {
    // In pages of their own, so that each is reached only through the one before.
    std::vector<Node> page((3 << 20) / sizeof(Node));
    page[0] = {value, head};
    head = upload(page);
  }
  int* sum = upload(std::vector<int>(1));
  walk<<<1, 1>>>(head, sum);
  std::printf("sum=%d\n", fetch(sum));
}

void play_fuse() {
  float* x = upload(std::vector<float>(1));
  fuse<<<1, 1>>>(x, 1.0f + 0x1p-12f, -1.0f - 0x1p-11f);
  std::printf("x=%a\n", fetch(x));
}

void play_fault() {
  poke<<<1, 1>>>(nullptr);
  std::printf("error=%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

void play_cluster() {
  constexpr int kSharedBytes = 65536;
  CHECK(cudaFuncSetAttribute(clustered, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes));
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{4, 1, kSharedBytes, nullptr, &cluster, 1};
  unsigned* ranks = upload(std::vector<unsigned>(4));
  CHECK(cudaLaunchKernelEx(&config, clustered, ranks));
  std::printf("rank=%u\n", fetch(ranks + 3));
}

void play_cooperative() {
  unsigned* answer = upload(std::vector<unsigned>(1));
  void* arguments[] = {&answer};
  CHECK(cudaLaunchCooperativeKernel(together, 4, 1, arguments));
  std::printf("cooperative=%u\n", fetch(answer));
}

int main(int argc, char** argv) {
  return play_scenario(argc, argv,
                       {{"step", play_step},
                        {"list", play_list},
                        {"fuse", play_fuse},
                        {"fault", play_fault},
                        {"cluster", play_cluster},
                        {"cooperative", play_cooperative}});
}
