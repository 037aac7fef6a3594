// Wrong accesses inside a kernel that neither fault nor show in its arguments: compute-sanitizer's
// own ground. Each has a healthy twin.

#include "../scenario.h"

namespace {

constexpr int kThreads = 256;

__global__ void fill(int* out, int count) {
  if (threadIdx.x < count) out[threadIdx.x] = 1;
}

__global__ void increment(int* data) {
  data[threadIdx.x] += 1;
}

template <bool kHealthy>
__global__ void reverse(int* out) {
  __shared__ int tile[kThreads];
  tile[threadIdx.x] = static_cast<int>(threadIdx.x);
  if (kHealthy) __syncthreads();
  out[threadIdx.x] = tile[kThreads - 1 - threadIdx.x];
}

// The element after the buffer's last is on the same page.
template <bool kHealthy>
void overrun() {
  constexpr int kCount = 100;
  fill<<<1, kThreads>>>(allocate<int>(kCount), kHealthy ? kCount : kCount + 1);
  CHECK(cudaDeviceSynchronize());
}

template <bool kHealthy>
void uninitialised() {
  int* data = allocate<int>(kThreads);
  if (kHealthy) CHECK(cudaMemset(data, 0, kThreads * sizeof(int)));
  increment<<<1, kThreads>>>(data);
  CHECK(cudaDeviceSynchronize());
}

template <bool kHealthy>
void no_barrier() {
  reverse<kHealthy><<<1, kThreads>>>(allocate<int>(kThreads));
  CHECK(cudaDeviceSynchronize());
}

}  // namespace

int main(int argc, char** argv) {
  return play_scenario(argc, argv,
                       {{"overrun", overrun<false>},
                        {"overrun-healthy", overrun<true>},
                        {"uninitialised", uninitialised<false>},
                        {"uninitialised-healthy", uninitialised<true>},
                        {"no-barrier", no_barrier<false>},
                        {"no-barrier-healthy", no_barrier<true>}});
}
