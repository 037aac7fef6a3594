// The runtime's rarer ways to get memory and to copy it.

#include <cstdio>

#include "scenario.h"

__managed__ int managed_table[4];

extern "C" __global__ void touch(char* where) {
  *where = 1;
}

namespace {

void touch_at(void* memory, int offset, cudaStream_t stream = nullptr) {
  touch<<<1, 1, 0, stream>>>(static_cast<char*>(memory) + offset);
  CHECK(cudaGetLastError());
}

// The offsets tell the launches apart.
void allocations() {
  cudaStream_t stream = create_stream();
  void* memory = nullptr;

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t pool = nullptr;
  CHECK(cudaMemPoolCreate(&pool, &properties));
  CHECK(cudaMallocFromPoolAsync(&memory, 100, pool, stream));
  touch_at(memory, 1, stream);
  CHECK(cudaFreeAsync(memory, stream));

  CHECK(cudaHostAlloc(&memory, 200, cudaHostAllocMapped | cudaHostAllocWriteCombined));
  CHECK(cudaHostGetDevicePointer(&memory, memory, 0));
  touch_at(memory, 2);

  touch_at(managed_table, 3);

  cudaGraph_t graph = nullptr;
  CHECK(cudaGraphCreate(&graph, 0));
  cudaGraphNodeParams node{};
  node.type = cudaGraphNodeTypeMemAlloc;
  node.alloc.poolProps = properties;
  node.alloc.bytesize = 400;
  cudaGraphNode_t added = nullptr;
  CHECK(cudaGraphAddNode(&added, graph, nullptr, nullptr, 0, &node));
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphLaunch(executable, stream));
  touch_at(node.alloc.dptr, 4, stream);
  CHECK(cudaDeviceSynchronize());
}

void copies() {
  cudaStream_t stream = create_stream();
  char* from = allocate<char>(4096);
  char* to = allocate<char>(4096);
  CHECK(cudaMemcpyPeerAsync(to + 1, 0, from, 0, 11, stream));

  const cudaChannelFormatDesc bytes = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};
  cudaArray_t array = nullptr;
  CHECK(cudaMallocArray(&array, &bytes, 32, 4));
  CHECK(cudaMemcpy2DToArray(array, 0, 0, from, 64, 12, 4, cudaMemcpyDeviceToDevice));

  cudaMemcpy3DPeerParms box{};
  box.srcPtr = {from, 64, 64, 4};
  box.dstPtr = {to, 128, 128, 4};
  box.dstPos = {3, 1, 1};
  box.extent = {13, 2, 3};
  CHECK(cudaMemcpy3DPeer(&box));
  CHECK(cudaDeviceSynchronize());
  std::printf("from=%p\nto=%p\n", static_cast<void*>(from), static_cast<void*>(to));
}

// A capture into an existing graph starts with a call of its own.
void capture_into_graph() {
  cudaStream_t stream = create_stream();
  char* memory = allocate<char>(8);
  cudaGraph_t graph = nullptr;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0,
                                      cudaStreamCaptureModeGlobal));
  touch_at(memory, 1, stream);
  CHECK(cudaStreamEndCapture(stream, &graph));
  touch_at(memory, 2, stream);
  CHECK(cudaDeviceSynchronize());
}

}  // namespace

int main(int argc, char** argv) {
  return play_scenario(argc, argv,
                       {{"allocations", allocations},
                        {"copies", copies},
                        {"capture-into-graph", capture_into_graph}});
}
