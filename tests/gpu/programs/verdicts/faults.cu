// Kernels that fault or hang. Each scenario NAME has a twin NAME-healthy. The marks at the ends of
// lines are for the tests.

#include <cassert>
#include <string>
#include <thread>

#include "../gpu_clock.h"
#include "../scenario.h"

constexpr int kThreads = 256;
constexpr int kChosen = 77;
constexpr size_t kLarge = size_t{16} << 20;
constexpr long long kFar = 1LL << 36;

__device__ int bounces[4];
__constant__ float weights[4] = {1.5F, 2.5F, 3.5F, 4.5F};

struct Sphere {
  const Sphere* next;
  float radius;
};

struct Image {
  int width;
  float* pixels;
};

__global__ void count_up(int* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = 3 * i;  // count
}

__global__ void trace(const Sphere* scene, float* log) {
  for (int depth = 0; scene != nullptr; ++depth) {
    log[depth] = scene->radius * weights[depth % 4];  // rays
    bounces[0] = depth + 1;
    __threadfence();
    scene = scene->next;
  }
}

template <class Index>
__global__ void mark_rows(const int* values, char* rows, unsigned pitch) {
  const auto offset = static_cast<Index>(static_cast<Index>(threadIdx.x) * pitch);
  rows[offset] = static_cast<char>(values[threadIdx.x]);  // wrap
}

__global__ void copy_wide(const short* slice, float4* out) {
  out[threadIdx.x] = reinterpret_cast<const float4*>(slice)[threadIdx.x];  // slice
}

__global__ void await(const volatile int* flag, int ticket) {
  const unsigned long long start = gpu_nanoseconds();
  while (threadIdx.x < 32 && *flag != ticket) {  // poll
    if (gpu_nanoseconds() - start > 8000 * kMillisecond) break;
  }
  __syncthreads();
  bounces[threadIdx.x % 4] = ticket;
}

__global__ void paint(const int* colours, Image image, long long stray) {
  const long long i = threadIdx.x == kChosen ? stray : threadIdx.x;
  image.pixels[i] = static_cast<float>(colours[threadIdx.x]) * weights[i % 4];  // paint
}

__global__ void add_up(const int* values, size_t count, int* sum) {
  int total = 0;
#pragma unroll 1
  for (const int* each = values + threadIdx.x; each < values + count; each += kThreads) {
    total += *each;  // loop
  }
  sum[threadIdx.x] = total;
}

__device__ __noinline__ int look_up(const int* table, long long index) {
  return table[index] + 1;  // callee
}

__global__ void translate(int* table, long long stray) {
  table[threadIdx.x] = look_up(table, threadIdx.x == kChosen ? stray : threadIdx.x);  // caller
}

// Every launch has the same arguments.
__global__ void step(int* state, int last) {
  const int number = state[0]++;
  state[number == last ? kFar : 1] = number;  // step
}

__global__ void stage(int* out, int stray) {
  __shared__ int tile[kThreads];
  tile[threadIdx.x == kChosen ? stray : threadIdx.x] = out[threadIdx.x];  // shared
  __syncthreads();
  out[threadIdx.x] = tile[kThreads - 1 - threadIdx.x];
}

__global__ void expect(unsigned forbidden) {
  assert(threadIdx.x != forbidden);  // assertion
}

__global__ void give_up(unsigned chosen) {
  if (threadIdx.x == chosen) __trap();  // trap
}

__global__ void raise_flag(volatile int* flag) {
  *flag = 1;
}

namespace {

bool healthy = false;
cudaStream_t stream = nullptr;
// 0, 3, 6, …
int* numbers = nullptr;
// The work behind the scenario's sets these.
int* flags = nullptr;

void rays() {
  Sphere* scene = allocate<Sphere>(3);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* end = reinterpret_cast<const Sphere*>(healthy ? 0 : 0xdead0000);
  const Sphere spheres[] = {{scene + 1, 2}, {scene + 2, 4}, {end, 8}};
  float* log = allocate<float>(8);
  CHECK(cudaMemcpyAsync(scene, spheres, sizeof spheres, cudaMemcpyHostToDevice, stream));
  CHECK(cudaMemsetAsync(log, 0, 8 * sizeof(float), stream));
  trace<<<1, 1, 0, stream>>>(scene, log);
}

// Row 205 is the first that starts past 2 GB.
void wrap() {
  constexpr unsigned kPitch = 10 << 20;
  char* rows = allocate<char>(size_t{kThreads} * kPitch);
  (healthy ? mark_rows<size_t> : mark_rows<int>)<<<1, 206, 0, stream>>>(numbers, rows, kPitch);
}

void slice() {
  const short* storage = allocate<short>(4096);
  copy_wide<<<1, 32, 0, stream>>>(storage + (healthy ? 8 : 1), allocate<float4>(32));
}

void poll() {
  await<<<2, 128, 0, stream>>>(numbers + 14, healthy ? 42 : 43);
}

void past_end() {
  const Image image{kThreads, allocate<float>(kLarge)};
  paint<<<1, kThreads, 0, stream>>>(numbers, image, healthy ? kLarge - 1 : kLarge + 1);
}

void pool() {
  int* colours = nullptr;
  CHECK(cudaMallocAsync(&colours, kThreads * sizeof(int), stream));
  count_up<<<1, kThreads, 0, stream>>>(colours, kThreads);
  paint<<<1, kThreads, 0, stream>>>(colours, {kThreads, allocate<float>(kThreads)},
                                    healthy ? 0 : kFar);
}

// The last store of the last blocks.
void overrun() {
  count_up<<<kLarge / kThreads + 4, kThreads, 0, stream>>>(allocate<int>(kLarge),
                                                           healthy ? kLarge : kLarge + 600);
}

// More launches follow than the stream's queue holds.
void flood() {
  pool();
  for (int i = 0; i < 3000; ++i) count_up<<<1, kThreads, 0, stream>>>(numbers, kThreads);
}

// The host goes on launching at its leisure, so it does so when the dump begins.
void drip() {
  pool();
  for (int i = 0; i < 200 && cudaPeekAtLastError() == cudaSuccess; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    count_up<<<1, kThreads, 0, stream>>>(numbers, kThreads);
  }
}

// Every block faults, in every round.
void swarm() {
  add_up<<<1024, kThreads, 0, stream>>>(numbers + (healthy ? 0 : kFar), kThreads,
                                        allocate<int>(kThreads));
}

void graph() {
  const Image image{kThreads, allocate<float>(kThreads)};
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (const long long stray : {0LL, healthy ? 1 : kFar, 2LL}) {
    paint<<<1, kThreads, 0, stream>>>(numbers, image, stray);
  }
  CHECK(cudaStreamEndCapture(stream, &captured));
  CHECK(cudaGraphInstantiate(&executable, captured));
  CHECK(cudaGraphLaunch(executable, stream));
}

void loop() {
  add_up<<<1, kThreads, 0, stream>>>(allocate<int>(kLarge), healthy ? kLarge : kLarge + 1, numbers);
}

void callee() {
  translate<<<1, kThreads, 0, stream>>>(numbers, healthy ? 0 : kFar);
}

void steps() {
  for (int i = 0; i < 100; ++i) step<<<1, 1, 0, stream>>>(numbers, healthy ? -1 : 56);
}

void shared() {
  stage<<<1, kThreads, 0, stream>>>(numbers, healthy ? kChosen : 1 << 20);
}

void assertion() {
  expect<<<1, kThreads, 0, stream>>>(healthy ? kThreads : kChosen);
}

void trap() {
  give_up<<<1, kThreads, 0, stream>>>(healthy ? kThreads : kChosen);
}

// By the call that $WAIT names.
cudaError_t wait() {
  const std::string way = std::getenv("WAIT") != nullptr ? std::getenv("WAIT") : "";
  int word = 0;
  if (way == "copy")
    return cudaMemcpyAsync(&word, numbers, sizeof word, cudaMemcpyDeviceToHost, stream);
  if (way == "free") return cudaFree(numbers);
  if (way == "stream") return cudaStreamSynchronize(stream);
  if (way != "query") return cudaDeviceSynchronize();
  cudaError_t state = cudaErrorNotReady;
  while (state == cudaErrorNotReady) state = cudaStreamQuery(stream);
  return state;
}

}  // namespace

int main(int argc, char** argv) {
  if (char* suffix = argc == 2 ? std::strstr(argv[1], "-healthy") : nullptr) {
    healthy = true;
    *suffix = '\0';
  }
  stream = create_stream();
  numbers = allocate<int>(kThreads);
  CHECK(cudaMallocHost(&flags, 2 * sizeof(int)));
  flags[0] = flags[1] = 0;
  // Loading it later would wait for the scenario's kernel.
  cudaFuncAttributes attributes{};
  CHECK(cudaFuncGetAttributes(&attributes, raise_flag));
  count_up<<<1, kThreads, 0, stream>>>(numbers, kThreads);
  CHECK(cudaStreamSynchronize(stream));

  const int usage = play_scenario(argc, argv,
                                  {{"rays", rays},
                                   {"wrap", wrap},
                                   {"slice", slice},
                                   {"poll", poll},
                                   {"past-end", past_end},
                                   {"pool", pool},
                                   {"overrun", overrun},
                                   {"flood", flood},
                                   {"drip", drip},
                                   {"swarm", swarm},
                                   {"graph", graph},
                                   {"loop", loop},
                                   {"callee", callee},
                                   {"steps", steps},
                                   {"shared", shared},
                                   {"assertion", assertion},
                                   {"trap", trap}});
  if (usage != 0) return usage;
  raise_flag<<<1, 1, 0, stream>>>(flags);
  cudaLaunchHostFunc(
      stream, [](void*) { flags[1] = 1; }, nullptr);
  std::puts("waiting");
  std::fflush(stdout);
  const cudaError_t first = wait();  // reported
  const cudaError_t second = cudaDeviceSynchronize();
  std::printf("first=%s\nsecond=%s\nlater_kernel=%d\nlater_callback=%d\n", cudaGetErrorName(first),
              cudaGetErrorName(second), flags[0], flags[1]);
  return first == cudaSuccess ? 0 : 1;
}
