// The program that the benchmark measures: bursts of small launches, each reported as a line of
// JSON with its time and the process's memory.
//
// usage: launch_loop [--read-constants] [--trace LIBCUPTI] [--threads N] [--cpu N] [LAUNCHES...]
// With no LAUNCHES it takes them from stdin, so that several processes can take turns.

#include <sched.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <thread>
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
  // One thread uses the default stream, and of several each has its own.
  Loop(Kernel kernel, int threads) : kernel_(kernel), streams_(threads), sums_(threads) {
    for (int*& sum : sums_) check(cudaMalloc(&sum, sizeof(int)));
    for (cudaStream_t& stream : streams_) {
      if (threads > 1) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    }
  }

  // Returns the seconds from the first launch until the GPU has finished the last.
  double run(int launches) {
    const int threads = static_cast<int>(streams_.size());
    const auto share_of = [&](int thread) { return (launches + thread) / threads; };
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::thread> others;
    for (int thread = 1; thread < threads; ++thread) {
      others.emplace_back([&, thread] { launch(thread, share_of(thread)); });
    }
    launch(0, share_of(0));
    for (std::thread& other : others) other.join();
    check(cudaDeviceSynchronize());
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    for (int thread = 0; thread < threads; ++thread) {
      int sum = 0;
      check(cudaMemcpy(&sum, sums_[thread], sizeof(sum), cudaMemcpyDeviceToHost));
      if (sum != share_of(thread) + kAddend) fail("the last kernel computed a wrong sum");
    }
    launches_ += launches;
    return elapsed.count();
  }

  long launches() const { return launches_; }

 private:
  static constexpr int kAddend = 15;

  void launch(int thread, int count) const {
    cudaStream_t stream = streams_[thread];
    int* sum = sums_[thread];
    for (int i = 1; i <= count; ++i) kernel_<<<1, 1, 0, stream>>>(i, kAddend, sum);
    check(cudaGetLastError());
  }

  Kernel kernel_;
  std::vector<cudaStream_t> streams_;
  std::vector<int*> sums_;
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
  int threads = 1;
  int cpu = -1;
  std::vector<int> bursts;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    if (word == "--read-constants") {
      kernel = add_scaled;
    } else if (word == "--trace" && i + 1 < argc) {
      cupti = argv[++i];
    } else if (word == "--threads" && i + 1 < argc) {
      threads = std::atoi(argv[++i]);
    } else if (word == "--cpu" && i + 1 < argc) {
      cpu = std::atoi(argv[++i]);
    } else if (std::atoi(argv[i]) > 0) {
      bursts.push_back(std::atoi(argv[i]));
    } else {
      fail("an option is unknown: see the head of launch_loop.cu");
    }
  }

  if (cupti != nullptr) activity_trace::start(cupti);
  Loop loop(kernel, threads);
  constexpr int kWarmUpLaunches = 2000;
  loop.run(kWarmUpLaunches);
  // Only now, so that the threads which the driver and the tools have started keep other cores.
  if (cpu >= 0 && threads == 1) pin_this_thread(cpu);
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
