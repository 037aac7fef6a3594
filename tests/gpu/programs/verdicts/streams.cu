// Work on several streams with nothing ordering it. Each scenario has a healthy twin, and those
// that end in -healthy with no twin are patterns that only look like races.

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "../gpu_clock.h"
#include "../scenario.h"

__constant__ float coefficients[16];
// No kernel that reads it ever meets a write to it.
__constant__ float steps[4] = {1, 2, 4, 8};

namespace {

constexpr int kCount = 1 << 20;
constexpr size_t kBytes = kCount * sizeof(float);
constexpr int kBlock = 256;
constexpr int kGrid = kCount / kBlock;
constexpr int kChunks = 4;
constexpr int kChunk = kCount / kChunks;

__device__ int own_index() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void apply(float* out) {
  out[own_index()] = coefficients[own_index() % 16];
}

__global__ void climb(float* out) {
  out[own_index()] = steps[own_index() % 4];
}

__global__ void fill(float* out, float value) {
  out[own_index()] = value;
}

__global__ void twice(const float* in, float* out) {
  out[own_index()] = 2 * in[own_index()];
}

__global__ void twice_without_const(float* in, float* out) {
  out[own_index()] = 2 * in[own_index()];
}

__global__ void increment_from(float* data, int offset) {
  data[offset + own_index()] += 1;
}

__global__ void wait_for_flag(int* flag) {
  const unsigned long long deadline = gpu_nanoseconds() + 2000 * kMillisecond;
  while (atomicAdd(flag, 0) == 0 && gpu_nanoseconds() < deadline) {
  }
}

__global__ void linger() {
  const unsigned long long deadline = gpu_nanoseconds() + 100 * kMillisecond;
  while (gpu_nanoseconds() < deadline) {
  }
}

float* pinned(size_t bytes = kBytes) {
  float* memory = nullptr;
  CHECK(cudaMallocHost(&memory, bytes));
  std::memset(memory, 0, bytes);
  return memory;
}

void order(cudaStream_t first, cudaStream_t second) {
  cudaEvent_t event = nullptr;
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  CHECK(cudaEventRecord(event, first));
  CHECK(cudaStreamWaitEvent(second, event));
  CHECK(cudaEventDestroy(event));
}

// Each thread uploads its own coefficients and launches on its own stream.
template <bool kHealthy>
void shared_constant() {
  std::mutex turn;
  std::atomic<int> launched = 0;
  const auto work = [&](float* values, float* out, cudaStream_t stream) {
    std::unique_lock lock(turn, std::defer_lock);
    if (kHealthy) lock.lock();
    CHECK(cudaMemcpyToSymbolAsync(coefficients, values, sizeof coefficients, 0,  // upload
                                  cudaMemcpyHostToDevice, stream));
    apply<<<kGrid, kBlock, 0, stream>>>(out);  // apply
    // The two overlap, as they would in a longer run.
    for (++launched; !kHealthy && launched < 2;) std::this_thread::yield();
    CHECK(cudaStreamSynchronize(stream));
  };
  std::thread other(work, pinned(), allocate<float>(kCount), create_stream());
  work(pinned(), allocate<float>(kCount), create_stream());
  other.join();
}

// The next step's kernel does not wait for the download of this step's result.
template <bool kHealthy>
void overwritten() {
  float* result = allocate<float>(kCount);
  float* on_host = pinned();
  const cudaStream_t compute = create_stream();
  const cudaStream_t transfer = create_stream();
  for (int step = 0; step < 3; ++step) {
    fill<<<kGrid, kBlock, 0, compute>>>(result, step);  // fill
    order(compute, transfer);
    CHECK(cudaMemcpyAsync(on_host, result, kBytes, cudaMemcpyDeviceToHost, transfer));  // download
    if (kHealthy) order(transfer, compute);
  }
  CHECK(cudaDeviceSynchronize());
}

template <bool kHealthy>
void early_free() {
  const cudaStream_t first = create_stream();
  const cudaStream_t second = create_stream();
  float* scratch = nullptr;
  CHECK(cudaMallocAsync(&scratch, kBytes, first));
  order(first, second);
  fill<<<kGrid, kBlock, 0, second>>>(scratch, 1);  // fill-scratch
  if (kHealthy) order(second, first);
  CHECK(cudaFreeAsync(scratch, first));  // free
  CHECK(cudaDeviceSynchronize());
}

// The second launch has lost its stream argument.
template <bool kHealthy>
void escaped() {
  float* a = allocate<float>(kCount);
  float* b = allocate<float>(kCount);
  const cudaStream_t stream = create_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));  // capture
  fill<<<kGrid, kBlock, 0, stream>>>(a, 1);
  twice<<<kGrid, kBlock, 0, kHealthy ? stream : nullptr>>>(a, b);  // escape
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphLaunch(executable, stream));
  std::printf("result=%d\n", static_cast<int>(fetch(b)));
}

// With `kByOffset` every launch gets the buffer's start.
template <bool kByOffset>
void pipeline() {
  float* data = allocate<float>(kCount);
  float* on_host = pinned();
  for (int offset = 0; offset < kCount; offset += kChunk) {
    const cudaStream_t stream = create_stream();
    const size_t bytes = kChunk * sizeof(float);
    CHECK(cudaMemcpyAsync(data + offset, on_host + offset, bytes, cudaMemcpyDefault, stream));
    increment_from<<<kChunk / kBlock, kBlock, 0, stream>>>(kByOffset ? data : data + offset,
                                                           kByOffset ? offset : 0);
    CHECK(cudaMemcpyAsync(on_host + offset, data + offset, bytes, cudaMemcpyDefault, stream));
  }
  CHECK(cudaDeviceSynchronize());
}

void readers() {
  float* in = allocate<float>(kCount);
  float* outs[] = {allocate<float>(kCount), allocate<float>(kCount), pinned()};
  fill<<<kGrid, kBlock>>>(in, 1);
  CHECK(cudaDeviceSynchronize());
  twice<<<kGrid, kBlock, 0, create_stream()>>>(in, outs[0]);
  twice_without_const<<<kGrid, kBlock, 0, create_stream()>>>(in, outs[1]);
  CHECK(cudaMemcpyAsync(outs[2], in, kBytes, cudaMemcpyDeviceToHost, create_stream()));
  CHECK(cudaDeviceSynchronize());
}

void two_tables() {
  float* values = pinned();
  float* outs[] = {allocate<float>(kCount), allocate<float>(kCount)};
  const cudaStream_t stream = create_stream();
  climb<<<kGrid, kBlock, 0, create_stream()>>>(outs[0]);
  CHECK(cudaMemcpyToSymbolAsync(coefficients, values, sizeof coefficients, 0,
                                cudaMemcpyHostToDevice, stream));
  apply<<<kGrid, kBlock, 0, stream>>>(outs[1]);
  CHECK(cudaDeviceSynchronize());
}

void polled_flag() {
  int* flag = allocate<int>();
  float* one = pinned(sizeof(float));
  *one = 1;
  const cudaStream_t streams[] = {create_stream(), create_stream()};
  CHECK(cudaMemsetAsync(flag, 0, sizeof(int), streams[0]));
  CHECK(cudaStreamSynchronize(streams[0]));
  wait_for_flag<<<1, 1, 0, streams[0]>>>(flag);
  CHECK(cudaMemcpyAsync(flag, one, sizeof(int), cudaMemcpyHostToDevice, streams[1]));
  CHECK(cudaDeviceSynchronize());
}

// Tells for each call whether a kernel that came before it had ended when it returned.
void what_waits() {
  int* flag = allocate<int>();
  float* data = allocate<float>(kCount);
  float* page_locked = pinned();
  std::vector<float> pageable(kCount);
  cudaStream_t blocking = nullptr;
  cudaEvent_t after = nullptr;
  CHECK(cudaStreamCreate(&blocking));
  CHECK(cudaEventCreate(&after));
  const auto tell = [&](const char* name, cudaStream_t stream, const auto& call) {
    CHECK(call());
    CHECK(cudaDeviceSynchronize());
    linger<<<1, 1, 0, stream>>>();
    CHECK(cudaEventRecord(after, stream));
    CHECK(call());
    std::printf("%s=%d\n", name, cudaEventQuery(after) == cudaSuccess);
  };
  const auto copy = [](void* to, void* from, size_t bytes) {
    return [=] { return cudaMemcpy(to, from, bytes, cudaMemcpyDefault); };
  };
  tell("default_stream_wait", blocking, [] { return cudaStreamSynchronize(nullptr); });
  tell("small_from_pageable", nullptr, copy(data, pageable.data(), 4));
  tell("large_from_pageable", nullptr, copy(data, pageable.data(), kBytes));
  tell("small_from_pinned", nullptr, copy(data, page_locked, 4));
  tell("to_pinned", nullptr, copy(page_locked, data, 4));
  tell("on_device", nullptr, copy(flag, data, 4));
  tell("async_to_pageable", blocking,
       [&] { return cudaMemcpyAsync(pageable.data(), data, 4, cudaMemcpyDefault, blocking); });
  tell("memset", nullptr, [&] { return cudaMemset(data, 0, 4); });
  tell("pinned_memset", nullptr, [&] { return cudaMemset(page_locked, 0, 4); });
  std::vector<int*> spare = {allocate<int>(), allocate<int>()};
  tell("free", create_stream(), [&] {
    int* freed = spare.back();
    spare.pop_back();
    return cudaFree(freed);
  });
}

}  // namespace

int main(int argc, char** argv) {
  return play_scenario(argc, argv,
                       {{"shared-constant", shared_constant<false>},
                        {"shared-constant-healthy", shared_constant<true>},
                        {"overwritten", overwritten<false>},
                        {"overwritten-healthy", overwritten<true>},
                        {"early-free", early_free<false>},
                        {"early-free-healthy", early_free<true>},
                        {"escaped", escaped<false>},
                        {"escaped-healthy", escaped<true>},
                        {"chunks-healthy", pipeline<false>},
                        {"offsets-healthy", pipeline<true>},
                        {"readers-healthy", readers},
                        {"two-tables-healthy", two_tables},
                        {"flag-healthy", polled_flag},
                        {"what-waits", what_waits}});
}
