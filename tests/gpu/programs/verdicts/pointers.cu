// Pointers to memory that a kernel must not use. Each has a healthy twin. Build it with
// --extended-lambda.

#include <vector>

#include "../scenario.h"

constexpr int kCount = 256;

template <class Body>
__global__ void for_each(Body body) {
  body(threadIdx.x);
}

__global__ void twice(float* in, float* out, int count) {
  if (threadIdx.x < count) out[threadIdx.x] = 2 * in[threadIdx.x];
}

__constant__ float* table;

__global__ void look_up(float* out) {
  out[threadIdx.x] = table[threadIdx.x];
}

float* zeros() {
  float* data = allocate<float>(kCount);
  CHECK(cudaMemset(data, 0, kCount * sizeof(float)));
  return data;
}

struct Field {
  float* values = zeros();
  float step = 0.5f;

  void advance() {
    float* out = values;
    for_each<<<1, kCount>>>([=] __device__(int i) { out[i] += step; });  // this
  }

  void advance_with_copy() {
    float* out = values;
    const float by = step;
    for_each<<<1, kCount>>>([=] __device__(int i) { out[i] += by; });
  }
};

template <bool kHealthy>
void captures_this() {
  Field field;
  kHealthy ? field.advance_with_copy() : field.advance();
  CHECK(cudaDeviceSynchronize());
}

template <bool kHealthy>
void heap() {
  std::vector<float> on_host(kCount);
  float* in = on_host.data();
  if (kHealthy) CHECK(cudaHostRegister(in, kCount * sizeof(float), cudaHostRegisterDefault));
  twice<<<1, kCount>>>(in, zeros(), kCount);
  CHECK(cudaDeviceSynchronize());
  if (kHealthy) CHECK(cudaHostUnregister(in));
}

__device__ float weights[kCount];

// In host code, a device variable's name stands for a shadow among the host's static data.
template <bool kHealthy>
void symbol() {
  void* in = weights;
  if (kHealthy) CHECK(cudaGetSymbolAddress(&in, weights));
  twice<<<1, kCount>>>(static_cast<float*>(in), zeros(), kCount);
  CHECK(cudaDeviceSynchronize());
}

// The freed buffer shares its page with a live one, so nothing faults.
template <bool kHealthy>
void freed() {
  float* in = zeros();
  float* out = zeros();
  if (!kHealthy) CHECK(cudaFree(out));  // freed
  twice<<<1, kCount>>>(in, out, kCount);
  CHECK(cudaDeviceSynchronize());
}

template <bool kHealthy>
void constant() {
  float* out = zeros();
  float* old_table = zeros();
  CHECK(cudaMemcpyToSymbol(table, &old_table, sizeof old_table));
  look_up<<<1, kCount>>>(out);
  float* new_table = zeros();
  CHECK(cudaFree(old_table));
  if (kHealthy) CHECK(cudaMemcpyToSymbol(table, &new_table, sizeof new_table));
  look_up<<<1, kCount>>>(out);
  CHECK(cudaDeviceSynchronize());
}

cudaGraphExec_t capture_twice(cudaStream_t stream, float* in, float* workspace) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  twice<<<1, kCount, 0, stream>>>(in, workspace, kCount);  // captured
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  return executable;
}

// The workspace's place goes to another buffer, which the graph then overwrites.
template <bool kHealthy>
void workspace() {
  const cudaStream_t stream = create_stream();
  float* in = zeros();
  float* scratch = zeros();
  cudaGraphExec_t graph = capture_twice(stream, in, scratch);
  CHECK(cudaGraphLaunch(graph, stream));
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaFree(scratch));  // workspace
  zeros();
  CHECK(cudaDeviceSynchronize());
  if (kHealthy) graph = capture_twice(stream, in, zeros());
  for (int step = 0; step < 3; ++step) CHECK(cudaGraphLaunch(graph, stream));
  CHECK(cudaStreamSynchronize(stream));
}

struct Inputs {
  float* buffers[4];
  int count;
};

__global__ void legal(float* begin, float* end, float* absent, float* /*unused*/, Inputs inputs) {
  for (float* at = begin; at != end; ++at) {
    *at = absent != nullptr ? *absent : 0;
    for (int i = 0; i < inputs.count; ++i) *at += *inputs.buffers[i];
  }
}

// A null, an unused, a pinned and a managed pointer; an end where a freed buffer starts; unused
// slots with a freed and a host address; and a graph's own memory.
void all_legal() {
  float* range = zeros();
  float* neighbour = zeros();
  float on_stack = 0;
  Inputs inputs{{nullptr, nullptr, neighbour, &on_stack}, 2};
  CHECK(cudaMallocHost(&inputs.buffers[0], sizeof(float)));
  CHECK(cudaMallocManaged(&inputs.buffers[1], sizeof(float)));
  *inputs.buffers[0] = *inputs.buffers[1] = 1;
  CHECK(cudaFree(neighbour));
  legal<<<1, 1>>>(range, range + kCount, nullptr, &on_stack, inputs);
  CHECK(cudaDeviceSynchronize());

  const cudaStream_t stream = create_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  float* own = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaMallocAsync(&own, kCount * sizeof(float), stream));
  twice<<<1, kCount, 0, stream>>>(range, own, kCount);
  CHECK(cudaFreeAsync(own, stream));
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  for (int step = 0; step < 2; ++step) CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaStreamSynchronize(stream));
}

int main(int argc, char** argv) {
  return play_scenario(argc, argv,
                       {{"this", captures_this<false>},
                        {"this-healthy", captures_this<true>},
                        {"heap", heap<false>},
                        {"heap-healthy", heap<true>},
                        {"symbol", symbol<false>},
                        {"symbol-healthy", symbol<true>},
                        {"freed", freed<false>},
                        {"freed-healthy", freed<true>},
                        {"constant", constant<false>},
                        {"constant-healthy", constant<true>},
                        {"workspace", workspace<false>},
                        {"workspace-healthy", workspace<true>},
                        {"legal-healthy", all_legal}});
}
