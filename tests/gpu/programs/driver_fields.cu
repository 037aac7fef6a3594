// Prints the driver's part of bank 0 as each of several launches saw it, a line a launch.

#include "scenario.h"

struct Words {
  unsigned at[4];
};

constexpr int kMostWords = 256;

// An index that the compiler cannot see reaches below the first parameter.
__device__ void copy_fields(const Words& first, unsigned* out, int count) {
  if (threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z != 0) return;
#pragma unroll 1
  for (int i = 0; i < count; ++i) out[i] = first.at[i - count];
}

__global__ void any_cluster(const __grid_constant__ Words first, unsigned* out, int count) {
  copy_fields(first, out, count);
}

__global__ void __cluster_dims__(2, 1, 1)
    fixed_cluster(const __grid_constant__ Words first, unsigned* out, int count) {
  copy_fields(first, out, count);
}

// usage: driver-fields PARAMETER_BASE
int main(int argc, char** argv) {
  const int count = argc == 2 ? std::atoi(argv[1]) / 4 : 0;
  if (count > kMostWords) return 2;
  auto* out = allocate<unsigned>(kMostWords);
  const auto print = [&] {
    for (int i = 0; i < count; ++i) std::printf("%u ", fetch(out + i));
    std::printf("\n");
  };
  const dim3 grid(6, 9, 14);
  const dim3 block(11, 2, 4);
  any_cluster<<<grid, block, 1234>>>({}, out, count);
  print();
  fixed_cluster<<<grid, block>>>({}, out, count);
  print();
  for (const dim3 cluster : {dim3(1, 3, 2), dim3(1, 1, 1)}) {
    cudaLaunchAttribute attribute{};
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
    const cudaLaunchConfig_t config{grid, block, 100, nullptr, &attribute, 1};
    CHECK(cudaLaunchKernelEx(&config, any_cluster, Words{}, out, count));
    print();
  }
  const auto* kernel = reinterpret_cast<const void*>(any_cluster);
  CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeRequiredClusterWidth, 3));
  CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeRequiredClusterHeight, 1));
  CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeRequiredClusterDepth, 2));
  any_cluster<<<grid, block>>>({}, out, count);
  print();
}
