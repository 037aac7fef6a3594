// What the GPU test programs share: choosing a scenario by name, and stopping at an error.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#define CHECK(call) check_call((call), #call, __LINE__)

inline void check_call(cudaError_t error, const char* call, int line) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "line %d: %s: %s\n", line, call, cudaGetErrorName(error));
  std::exit(1);
}

template <typename T>
T* allocate(std::size_t count = 1) {
  T* memory = nullptr;
  CHECK(cudaMalloc(&memory, count * sizeof(T)));
  return memory;
}

// Waits for all streams, then reads.
template <typename T>
T fetch(const T* memory) {
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
  T value;
  CHECK(cudaMemcpy(&value, memory, sizeof(T), cudaMemcpyDeviceToHost));
  return value;
}

inline cudaStream_t create_stream() {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

struct Scenario {
  const char* name;
  void (*play)();
};

inline int play_scenario(int argc, char** argv, std::initializer_list<Scenario> scenarios) {
  for (const Scenario& scenario : scenarios) {
    if (argc == 2 && std::strcmp(argv[1], scenario.name) == 0) {
      scenario.play();
      return 0;
    }
  }
  std::fprintf(stderr, "usage: %s SCENARIO, one of:", argv[0]);
  for (const Scenario& scenario : scenarios) std::fprintf(stderr, " %s", scenario.name);
  std::fprintf(stderr, "\n");
  return 2;
}
