// Launches to capture and replay. Each scenario prints what its kernels computed.

#include <cooperative_groups.h>

#include <thread>
#include <vector>

#include "gpu_clock.h"
#include "scenario.h"

constexpr int kThreads = 128;

struct Node {
  Node* next;
  int value;
};

__global__ void walk(Node* head, int* total) {
  for (Node* node = head; node != nullptr; node = node->next) node->value = *total += node->value;
}

// Each node has an allocation of its own, far from the next.
void linked_list() {
  Node* head = nullptr;
  for (int i = 1; i <= 300; ++i) {
    const Node node{head, i};
    head = allocate<Node>(i % 50 == 0 ? 1 << 18 : 1);
    CHECK(cudaMemcpy(head, &node, sizeof node, cudaMemcpyHostToDevice));
  }
  int* total = allocate<int>();
  CHECK(cudaMemset(total, 0, sizeof(int)));
  walk<<<1, 1>>>(head, total);
  std::printf("total=%d\n", fetch(total));
}

__constant__ float weights[4];
__constant__ const float* offsets;
__device__ int calls = 5;
__device__ int* counter = &calls;
static __device__ float history[kThreads];
__managed__ float bias = 0.5F;

__global__ void weigh(float* out, const float** place) {
  const unsigned i = threadIdx.x;
  history[i] += out[i] = weights[i % 4] * offsets[i] + bias + history[i];
  if (i != 0) return;
  ++*counter;
  *place = history;
}

float* ramp(int count) {
  std::vector<float> values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<float>(i % 1000) + 1;
  auto* memory = allocate<float>(count);
  CHECK(cudaMemcpy(memory, values.data(), count * sizeof(float), cudaMemcpyHostToDevice));
  return memory;
}

void variables() {
  const float* table = ramp(1 << 20);
  CHECK(cudaMemcpyToSymbol(offsets, &table, sizeof table));
  auto* out = allocate<float>(kThreads);
  auto* place = allocate<const float*>();
  for (const float weight : {2.0F, 3.0F}) {
    const float all[4] = {weight, 1, 1, 1};
    CHECK(cudaMemcpyToSymbol(weights, all, sizeof all));
    weigh<<<1, kThreads>>>(out, place);
  }
  std::printf("out=%g\n", fetch(out));
}

__global__ void scale(float* out, const float* in, float by) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] * by;
}

void kinds_of_memory() {
  constexpr size_t kSize = kThreads * sizeof(float);
  float* kinds[5] = {ramp(kThreads)};
  std::vector<float> on_heap(1 << 20);
  CHECK(cudaMallocHost(&kinds[1], kSize));
  CHECK(cudaMallocManaged(&kinds[2], kSize));
  CHECK(cudaMallocAsync(&kinds[3], kSize, nullptr));
  CHECK(cudaHostRegister(on_heap.data(), kSize, cudaHostRegisterMapped));
  CHECK(cudaHostGetDevicePointer(&kinds[4], on_heap.data(), 0));
  for (int i = 1; i < 5; ++i) scale<<<1, kThreads>>>(kinds[i], kinds[i - 1], 2);
  std::printf("out=%g\n", fetch(kinds[4]));
}

void graph() {
  float* one = ramp(kThreads);
  auto* other = allocate<float>(kThreads);
  CHECK(cudaDeviceSynchronize());
  cudaStream_t stream = create_stream();
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  scale<<<1, kThreads, 0, stream>>>(other, one, 2);
  scale<<<1, kThreads, 0, stream>>>(one, other, 3);
  CHECK(cudaStreamEndCapture(stream, &captured));
  CHECK(cudaGraphInstantiate(&executable, captured));
  for (int i = 0; i < 2; ++i) CHECK(cudaGraphLaunch(executable, stream));
  std::printf("out=%g\n", fetch(one));
}

constexpr int kSharedFloats = 25000;

__global__ void swap_in_cluster(float* data) {
  extern __shared__ float room[];
  const auto cluster = cooperative_groups::this_cluster();
  room[kSharedFloats - 1] = data[blockIdx.x];
  cluster.sync();
  data[blockIdx.x] = cluster.map_shared_rank(room, cluster.block_rank() ^ 1)[kSharedFloats - 1];
  cluster.sync();
}

__global__ void turn_in_grid(float* data) {
  const float next = data[(blockIdx.x + 1) % gridDim.x];
  cooperative_groups::this_grid().sync();
  data[blockIdx.x] = next;
}

__device__ __noinline__ float descend(const volatile float* above, int depth) {
  volatile float here[8] = {above[0] + 1};
  return depth == 0 ? here[0] : descend(here, depth - 1) + here[1];
}

__global__ void recurse(float* data, int depth) {
  data[0] = descend(data, depth);
}

// None of these runs with the defaults of a fresh process.
void settings() {
  float* data = ramp(kThreads);
  constexpr int kShared = kSharedFloats * sizeof(float);
  CHECK(
      cudaFuncSetAttribute(swap_in_cluster, cudaFuncAttributeMaxDynamicSharedMemorySize, kShared));
  cudaLaunchAttribute pairs{};
  pairs.id = cudaLaunchAttributeClusterDimension;
  pairs.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{4, 1, kShared, nullptr, &pairs, 1};
  CHECK(cudaLaunchKernelEx(&config, swap_in_cluster, data));
  void* arguments[] = {&data};
  CHECK(cudaLaunchCooperativeKernel(turn_in_grid, 4, 1, arguments));
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 16 << 10));
  recurse<<<1, 1>>>(data, 100);
  std::printf("out=%g\n", fetch(data));
}

__global__ void put(int* data, long long index) {
  data[index] = 7;
}

void fault() {
  int* data = allocate<int>();
  put<<<1, 1>>>(data, 0);
  put<<<1, 1>>>(data, 1LL << 36);
  std::printf("error=%d\n", cudaDeviceSynchronize());
}

void stray_write() {
  int* data = allocate<int>();
  int* victim = allocate<int>();
  CHECK(cudaMemset(victim, 0, sizeof(int)));
  put<<<1, 1>>>(data, victim - data);
  std::printf("victim=%d\n", fetch(victim));
}

__global__ void take_turns(unsigned* order) {
  order[1 + blockIdx.x] = atomicAdd(order, 1) ^ static_cast<unsigned>(clock64());
}

void race() {
  auto* order = allocate<unsigned>(1025);
  CHECK(cudaMemset(order, 0, sizeof(unsigned)));
  take_turns<<<1024, 1>>>(order);
  std::printf("turns=%u\n", fetch(order));
}

__global__ void sample(float* out, cudaTextureObject_t texture) {
  *out = tex1Dfetch<float>(texture, 3);
}

void texture() {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {ramp(kThreads), cudaCreateChannelDesc<float>(), kThreads * sizeof(float)};
  const cudaTextureDesc plain{};
  cudaTextureObject_t object = 0;
  CHECK(cudaCreateTextureObject(&object, &resource, &plain, nullptr));
  auto* out = allocate<float>();
  sample<<<1, 1>>>(out, object);
  std::printf("out=%g\n", fetch(out));
}

struct Shape {
  __device__ virtual int corners() const { return 0; }
};
struct Square : Shape {
  __device__ int corners() const override { return 4; }
};

__global__ void make_square(Shape* place) {
  new (place) Square;
}
__global__ void count_corners(const Shape* shape, int* out) {
  *out = shape->corners();
}

void virtual_call() {
  auto* shape = allocate<Square>();
  int* out = allocate<int>();
  make_square<<<1, 1>>>(shape);
  count_corners<<<1, 1>>>(shape, out);
  std::printf("corners=%d\n", fetch(out));
}

// Their buffers share a page, with one that comes and goes.
void threads() {
  float* sums[4] = {};
  std::vector<std::thread> all;
  for (float*& sum : sums) sum = ramp(kThreads);
  CHECK(cudaDeviceSynchronize());
  all.emplace_back([] {
    for (int i = 0; i < 200; ++i) CHECK(cudaFree(allocate<float>()));
  });
  for (float* sum : sums) {
    all.emplace_back([sum] {
      cudaStream_t stream = create_stream();
      for (int i = 0; i < 10; ++i) scale<<<1, kThreads, 0, stream>>>(sum, sum, 2);
    });
  }
  for (std::thread& thread : all) thread.join();
  std::printf("out=%g\n", fetch(sums[3]));
}

__global__ void linger(int* out, unsigned long long nanoseconds) {
  const unsigned long long start = gpu_nanoseconds();
  while (gpu_nanoseconds() - start < nanoseconds) {
  }
  *out = 1;
}

void brief_wait() {
  int* out = allocate<int>();
  linger<<<1, 1>>>(out, 1000);
  std::printf("out=%d\n", fetch(out));
}

int main(int argc, char** argv) {
  return play_scenario(argc, argv,
                       {{"linked-list", linked_list},
                        {"variables", variables},
                        {"kinds-of-memory", kinds_of_memory},
                        {"graph", graph},
                        {"settings", settings},
                        {"fault", fault},
                        {"stray-write", stray_write},
                        {"race", race},
                        {"texture", texture},
                        {"virtual-call", virtual_call},
                        {"threads", threads},
                        {"brief-wait", brief_wait}});
}
