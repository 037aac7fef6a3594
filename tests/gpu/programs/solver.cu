// A small solver with a constant and a graph. An argument names a change to plant, and a comment
// names it on the line whose launch is the first to show it.

#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "scenario.h"

constexpr int kThreads = 256;
constexpr int kBlocks = 1024;
constexpr int kCount = kThreads * kBlocks;
constexpr int kBins = 16;
constexpr int kSteps = 3;

__constant__ float weights[3];

__global__ void halve(float* values) {
  values[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5f;
}

__global__ void polynomial(float* out, const float* in) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] * in[i] + in[i];
}

__global__ void smooth(float* out, const float* in) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = weights[0] * in[(i + kCount - 1) % kCount] + weights[1] * in[i] +
           weights[2] * in[(i + 1) % kCount];
}

__global__ void total(float* bins, const float* in) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef ATOMICS
  atomicAdd(&bins[i % kBins], in[i]);
#else
  if (i >= kBins) return;
  for (unsigned k = i; k < kCount; k += kBins) bins[i] += in[k];
#endif
}

namespace {

cudaGraphNode_t last_node(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* nodes = nullptr;
  const cudaGraphEdgeData* edges = nullptr;
  std::size_t count = 0;
  CHECK(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &edges, &count));
  return nodes[0];
}

void point_at(cudaGraphExec_t graph, cudaGraphNode_t node, void** arguments) {
  cudaKernelNodeParams parameters{};
  CHECK(cudaGraphKernelNodeGetParams(node, &parameters));
  parameters.kernelParams = arguments;
  CHECK(cudaGraphExecKernelNodeSetParams(graph, node, &parameters));  // stale
}

// Each step smooths one buffer into the other and halves that. Returns the last one written.
float* relax(float* from, float* to, bool forget_second_node) {
  cudaStream_t stream = create_stream();
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  smooth<<<kBlocks, kThreads, 0, stream>>>(to, from);  // constant
  cudaGraphNode_t first = last_node(stream);
  halve<<<kBlocks, kThreads, 0, stream>>>(to);
  cudaGraphNode_t second = last_node(stream);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t steps = nullptr;
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&steps, graph));
  for (int step = 0; step < kSteps; ++step) {
    CHECK(cudaGraphLaunch(steps, stream));
    std::swap(from, to);
    void* arguments[] = {&to, &from};
    point_at(steps, first, arguments);
    if (!forget_second_node) point_at(steps, second, arguments);
  }
  CHECK(cudaStreamSynchronize(stream));
  return from;
}

}  // namespace

int main(int count, char** words) {
  const std::string change = count > 1 ? words[1] : "";
  std::vector<float> host(kCount);
  for (int i = 0; i < kCount; ++i) host[i] = static_cast<float>(i % 9973) / 977.0f;
  const float kernel[] = {0.25f, change == "constant" ? 0.75f : 0.5f, 0.25f};
  auto* in = allocate<float>(kCount);
  auto* out = allocate<float>(kCount);
  auto* bins = allocate<float>(kBins);
  CHECK(cudaMemcpy(in, host.data(), kCount * sizeof(float), cudaMemcpyHostToDevice));
  CHECK(cudaMemset(bins, 0, kBins * sizeof(float)));
  CHECK(cudaMemcpyToSymbol(weights, kernel, sizeof kernel));
  halve<<<kBlocks, kThreads>>>(in);
  polynomial<<<kBlocks, kThreads>>>(out, in);  // unfused
  CHECK(cudaDeviceSynchronize());
  const float* relaxed = relax(out, in, change == "stale");
  total<<<kBlocks, kThreads>>>(bins, relaxed);  // atomics
  std::printf("first=%a\n", fetch(bins));
  return 0;
}
