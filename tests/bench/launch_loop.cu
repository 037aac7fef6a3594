// The program that the benchmark measures: bursts of small launches, each reported as a line of
// JSON with its time and the process's memory.
//
// usage: launch_loop [--read-constants] [--trace LIBCUPTI] [--cpu N] [LAUNCHES...]
// With no LAUNCHES it takes them from stdin, so that several processes can take turns.

#include <sched.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "activity_trace.h"

__constant__ int table[64] = {1, 1};

__global__ void add(int a, int b, int* d) {
  *d = a + b;
}

__global__ void add_scaled(int a, int b, int* d) {
  *d = a + b * table[a & 1];
}

namespace {

using Kernel = void (*)(int, int, int*);

[[noreturn]] void fail(const char* cause) {
  std::fprintf(stderr, "launch_loop: %s\n", cause);
  std::exit(1);
}

void check(cudaError_t error) {
  if (error != cudaSuccess) fail(cudaGetErrorString(error));
}

class Loop {
 public:
  explicit Loop(Kernel kernel) : kernel_(kernel) { check(cudaMalloc(&sum_, sizeof(int))); }

  // Returns the seconds from the first launch until the GPU has finished the last.
  double run(int launches) {
    constexpr int kAddend = 15;
    const auto start = std::chrono::steady_clock::now();
    for (int i = 1; i <= launches; ++i) kernel_<<<1, 1>>>(i, kAddend, sum_);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    int sum = 0;
    check(cudaMemcpy(&sum, sum_, sizeof(sum), cudaMemcpyDeviceToHost));
    if (sum != launches + kAddend) fail("the last kernel computed a wrong sum");
    launches_ += launches;
    return elapsed.count();
  }

  long launches() const { return launches_; }

 private:
  Kernel kernel_;
  int* sum_ = nullptr;
  long launches_ = 0;
};

// 0 where the kernel does not report the field.
long status_kilobytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.rfind(field + ":", 0) == 0) return std::stol(line.substr(field.size() + 1));
  }
  return 0;
}

void run_burst(Loop& loop, int launches) {
  if (launches < 1) fail("a burst needs at least one launch");
  // Another process had the GPU and this core until now. Switching back is no part of a launch.
  constexpr int kWakeUpLaunches = 100;
  loop.run(kWakeUpLaunches);
  const double seconds = loop.run(launches);
  std::printf(
      "{\"launches\":%d,\"seconds\":%.9f,\"rss_kb\":%ld,\"peak_kb\":%ld,\"anon_kb\":%ld,"
      "\"file_kb\":%ld,\"shmem_kb\":%ld}\n",
      launches, seconds, status_kilobytes("VmRSS"), status_kilobytes("VmHWM"),
      status_kilobytes("RssAnon"), status_kilobytes("RssFile"), status_kilobytes("RssShmem"));
  std::fflush(stdout);
}

void pin_this_thread(int cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  if (sched_setaffinity(0, sizeof(set), &set) != 0) fail("cannot move to the core given by --cpu");
}

}  // namespace

int main(int argc, char** argv) {
  Kernel kernel = add;
  const char* cupti = nullptr;
  int cpu = -1;
  std::vector<int> bursts;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    if (word == "--read-constants") {
      kernel = add_scaled;
    } else if (word == "--trace" && i + 1 < argc) {
      cupti = argv[++i];
    } else if (word == "--cpu" && i + 1 < argc) {
      cpu = std::atoi(argv[++i]);
    } else if (std::atoi(argv[i]) > 0) {
      bursts.push_back(std::atoi(argv[i]));
    } else {
      fail("usage: launch_loop [--read-constants] [--trace LIBCUPTI] [--cpu N] [LAUNCHES...]");
    }
  }

  if (cupti != nullptr) activity_trace::start(cupti);
  Loop loop(kernel);
  constexpr int kWarmUpLaunches = 2000;
  loop.run(kWarmUpLaunches);
  // Only now, so that the threads which the driver and the tools have started keep other cores.
  if (cpu >= 0) pin_this_thread(cpu);
  std::printf("{\"pid\":%d}\n", getpid());
  std::fflush(stdout);

  for (const int launches : bursts) run_burst(loop, launches);
  for (std::string line; bursts.empty() && std::getline(std::cin, line);) {
    run_burst(loop, std::atoi(line.c_str()));
  }

  if (cupti != nullptr && activity_trace::finish() != loop.launches()) {
    fail("CUPTI did not trace every launch");
  }
  std::printf("{\"total\":%ld}\n", loop.launches());
  std::fflush(stdout);
  return 0;
}
