// Situations that a recorder's own driver calls would upset: an open stream capture, a kernel that
// waits for the host, a context that has faulted.

#include <cstdio>
#include <cstdlib>

#include "gpu_clock.h"
#include "scenario.h"

__constant__ int factor = 7;

extern "C" __global__ void scale(int value, int* product) {
  *product = factor * value;
}

struct Flags {
  int started;
  int released;
  int saw_release;
};

extern "C" __global__ void wait_for_host(volatile Flags* flags, unsigned long long patience) {
  flags->started = 1;
  __threadfence_system();
  const unsigned long long start = gpu_nanoseconds();
  while (flags->released == 0 && gpu_nanoseconds() - start < patience) {
  }
  flags->saw_release = flags->released;
}

namespace {

void finish_capture_and_launch(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamEndCapture(stream, &graph));
  size_t nodes = 0;
  CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
  std::printf("nodes %zu\n", nodes);
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphLaunch(executable, stream));
}

// Nothing has touched the module before the capture, so the driver compiles and loads it inside.
void first_launch_in_capture() {
  int* products = allocate<int>(3);
  cudaStream_t stream = create_stream();
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  scale<<<1, 1, 0, stream>>>(1, products);
  scale<<<1, 1, 0, stream>>>(2, products + 1);
  finish_capture_and_launch(stream);
  scale<<<1, 1, 0, stream>>>(3, products + 2);
  for (int i = 0; i < 3; ++i) std::printf("%d\n", fetch(products + i));
}

// In global mode, an unsafe call ends the capture even when it is made for another stream.
void first_launch_beside_capture() {
  int* products = allocate<int>(2);
  cudaStream_t captured = create_stream();
  cudaStream_t other = create_stream();
  CHECK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
  scale<<<1, 1, 0, other>>>(1, products);
  scale<<<1, 1, 0, captured>>>(2, products + 1);
  finish_capture_and_launch(captured);
  for (int i = 0; i < 2; ++i) std::printf("%d\n", fetch(products + i));
}

// The waiting kernel is released only after the launch calls have returned. If they wait for the
// GPU, it runs out of patience instead.
void launch_while_waiting() {
  int* products = allocate<int>(2);
  Flags* memory = nullptr;
  CHECK(cudaHostAlloc(&memory, sizeof(Flags), cudaHostAllocMapped));
  *memory = {};
  volatile Flags* flags = memory;
  cudaStream_t waiting = create_stream();
  cudaStream_t other = create_stream();

  wait_for_host<<<1, 1, 0, waiting>>>(flags, 5000 * kMillisecond);
  CHECK(cudaGetLastError());
  while (flags->started == 0 && cudaStreamQuery(waiting) == cudaErrorNotReady) {
  }
  scale<<<1, 1, 0, other>>>(1, products);
  scale<<<1, 1, 0, waiting>>>(2, products + 1);
  flags->released = 1;
  for (int i = 0; i < 2; ++i) std::printf("%d\n", fetch(products + i));
  std::puts(flags->saw_release != 0 ? "returned" : "blocked");
}

void launch_loaded_while_waiting() {
  cudaFuncAttributes attributes;
  CHECK(cudaFuncGetAttributes(&attributes, scale));
  launch_while_waiting();
}

void launch_again_while_waiting() {
  scale<<<1, 1>>>(0, allocate<int>());
  CHECK(cudaDeviceSynchronize());
  launch_while_waiting();
}

void fault() {
  int* product = allocate<int>();
  scale<<<1, 1>>>(1, product);
  std::printf("%d\n", fetch(product));
  scale<<<1, 1>>>(2, nullptr);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  scale<<<1, 1>>>(3, product);
  std::puts(cudaGetErrorName(cudaGetLastError()));
  std::exit(3);
}

}  // namespace

int main(int argc, char** argv) {
  return play_scenario(argc, argv,
                       {{"first-launch-in-capture", first_launch_in_capture},
                        {"first-launch-beside-capture", first_launch_beside_capture},
                        {"launch-unloaded-while-waiting", launch_while_waiting},
                        {"launch-loaded-while-waiting", launch_loaded_while_waiting},
                        {"launch-again-while-waiting", launch_again_while_waiting},
                        {"fault", fault}});
}
