// Launches that the driver rejects, in a program that never asks. Each has a healthy twin.

#include "../scenario.h"

namespace {

constexpr int kFloats = 1 << 16;

__global__ void mark(float* out) {
  out[0] = 1;
}

__global__ void __launch_bounds__(128) bounded(float* out) {
  out[threadIdx.x] = 1;
}

__global__ void with_tile(float* out) {
  __shared__ float fixed[4096];
  extern __shared__ float tile[];
  fixed[threadIdx.x] = tile[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = fixed[31 - threadIdx.x] + tile[31 - threadIdx.x];
}

// It keeps more sums in registers than 1,024 threads can have.
__global__ void hungry(float* data, int rounds) {
  constexpr int kSums = 96;
  float sums[kSums];
#pragma unroll
  for (int i = 0; i < kSums; ++i) sums[i] = data[i * 32 + threadIdx.x];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kSums; ++i) sums[i] += sums[(i + 1) % kSums] * 0.5f;
  }
#pragma unroll
  for (int i = 0; i < kSums; ++i) data[kFloats / 2 + i * 256 + threadIdx.x] = sums[i];
}

float* zeros() {
  float* data = allocate<float>(kFloats);
  CHECK(cudaMemset(data, 0, kFloats * sizeof(float)));
  return data;
}

void finish() {
  cudaDeviceSynchronize();
}

template <int kRows>
void rows() {
  float* out = zeros();
  for (int step = 0; step < 3; ++step) {
    mark<<<dim3(1, kRows), 1>>>(out);  // grid
  }
  finish();
}

template <int kCount>
void rounded_down() {
  mark<<<kCount / 256, 256>>>(zeros());
  finish();
}

template <int kSide>
void square_block() {
  mark<<<1, dim3(kSide, kSide)>>>(zeros());
  finish();
}

template <int kThreads>
void registers() {
  hungry<<<1, kThreads>>>(zeros(), 2);
  finish();
}

template <int kThreads>
void bounds() {
  bounded<<<1, kThreads>>>(zeros());
  finish();
}

template <int kBytes, bool kOptsIn>
void shared() {
  if (kOptsIn) cudaFuncSetAttribute(with_tile, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes);
  with_tile<<<1, 32, kBytes>>>(zeros());
  finish();
}

template <unsigned kBlocks, unsigned kCluster>
void cluster() {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {kCluster, 1, 1};
  const cudaLaunchConfig_t config{kBlocks, 32, 0, nullptr, &attribute, 1};
  cudaLaunchKernelEx(&config, mark, zeros());
  finish();
}

template <int kBlocks>
void cooperative() {
  float* out = zeros();
  void* arguments[] = {&out};
  cudaLaunchCooperativeKernel(mark, kBlocks, 1024, arguments);
  finish();
}

template <int kRows>
void captured() {
  float* out = zeros();
  finish();
  const cudaStream_t stream = create_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  mark<<<dim3(1, kRows), 1, 0, stream>>>(out);
  mark<<<1, 1, 0, stream>>>(out);
  if (cudaStreamEndCapture(stream, &graph) != cudaSuccess) return;
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphLaunch(executable, stream));
  finish();
}

}  // namespace

int main(int argc, char** argv) {
  return play_scenario(argc, argv,
                       {{"grid", rows<70000>},
                        {"grid-healthy", rows<65535>},
                        {"empty", rounded_down<100>},
                        {"empty-healthy", rounded_down<256>},
                        {"threads", square_block<64>},
                        {"threads-healthy", square_block<32>},
                        {"registers", registers<1024>},
                        {"registers-healthy", registers<256>},
                        {"bounds", bounds<256>},
                        {"bounds-healthy", bounds<128>},
                        {"opt-in", shared<40 << 10, false>},
                        {"opt-in-healthy", shared<40 << 10, true>},
                        {"shared", shared<512 << 10, true>},
                        {"shared-healthy", shared<32 << 10, false>},
                        {"cluster-grid", cluster<7, 2>},
                        {"cluster-grid-healthy", cluster<8, 2>},
                        {"cluster-size", cluster<32, 16>},
                        {"cluster-size-healthy", cluster<32, 8>},
                        {"cooperative", cooperative<10000>},
                        {"cooperative-healthy", cooperative<4>},
                        {"captured", captured<70000>},
                        {"captured-healthy", captured<2>}});
}
