// usage: graph_replay NODES plain|constants
// For each line on stdin, replays a chain of kernels that do nothing: through the runtime, and in
// turn straight through the driver, past any hook. For each of the two it prints the seconds until
// a replay was done, and those of its launch call.

#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

#define CHECK(call)                                       \
  if (const int error = (call)) {                         \
    std::fprintf(stderr, "%s: error %d\n", #call, error); \
    std::exit(1);                                         \
  }

constexpr int kReplays = 10;

__constant__ int limit = 0;

// They never store, since the time of a store depends on its address, which each process has its
// own of.
__global__ void plain(int* out, int index) {
  if (index < 0) *out = index;
}

__global__ void with_constants(int* out, int index) {
  if (index < limit) *out = index;
}

using Launch = int (*)(cudaGraphExec_t, cudaStream_t);

// cudatap hooks `dlsym`, but not `dlvsym`.
Launch launch_in_driver() {
  void* look_up = dlvsym(dlopen("libdl.so.2", RTLD_LAZY), "dlsym", "GLIBC_2.2.5");
  CHECK(look_up == nullptr);
  return reinterpret_cast<Launch>(reinterpret_cast<void* (*)(void*, const char*)>(look_up)(
      dlopen("libcuda.so.1", RTLD_LAZY), "cuGraphLaunch"));
}

int main(int, char** words) {
  using Clock = std::chrono::steady_clock;
  const int nodes = std::atoi(words[1]);
  const auto kernel = std::string(words[2]) == "constants" ? with_constants : plain;
  int* out = nullptr;
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaMalloc(&out, sizeof *out));
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < nodes; ++i) kernel<<<1, 1, 0, stream>>>(out, i);
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  const Launch routes[] = {
      [](cudaGraphExec_t what, cudaStream_t into) -> int { return cudaGraphLaunch(what, into); },
      launch_in_driver()};

  while (std::getchar() == '\n') {
    std::chrono::duration<double> done[2] = {};
    std::chrono::duration<double> called[2] = {};
    // The first two replays pay for the switch from the other process.
    for (int i = 0; i < 2 * (1 + kReplays); ++i) {
      const Clock::time_point start = Clock::now();
      CHECK(routes[i % 2](executable, stream));
      const Clock::time_point returned = Clock::now();
      CHECK(cudaStreamSynchronize(stream));
      if (i < 2) continue;
      done[i % 2] += Clock::now() - start;
      called[i % 2] += returned - start;
    }
    for (const auto& time : {done[0], called[0], done[1], called[1]}) {
      std::printf("%.9f ", time.count() / kReplays);
    }
    std::printf("\n");
    std::fflush(stdout);
  }
}
