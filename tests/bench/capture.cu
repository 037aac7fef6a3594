// usage: capture BYTES read|rewrite [FILE]
//
// Launches a kernel that sums or rewrites a buffer of random floats. With FILE, it then copies the
// buffer to the host and writes it there, and prints the seconds that this took.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <string>

#include "../gpu/programs/scenario.h"

constexpr int kBlocks = 1024;
constexpr int kThreads = 256;
constexpr size_t kChunk = 32 << 20;

__global__ void fill(float* data, size_t count) {
  for (size_t i = blockIdx.x * kThreads + threadIdx.x; i < count; i += size_t{kBlocks} * kThreads) {
    size_t bits = (i + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
    data[i] = static_cast<float>(static_cast<int>(bits >> 32)) * 0x1p-31F;
  }
}

__global__ void captured(float* data, size_t count, bool rewrites, float* sums) {
  const size_t thread = blockIdx.x * kThreads + threadIdx.x;
  float sum = 0;
  for (size_t i = thread; i < count; i += size_t{kBlocks} * kThreads) {
    sum += data[i];
    if (rewrites) data[i] *= 1.5F;
  }
  sums[thread] = sum;
}

double copy_and_write(const char* data, size_t size, const char* path) {
  const auto start = std::chrono::steady_clock::now();
  char* pinned = nullptr;
  CHECK(cudaMallocHost(&pinned, kChunk));
  const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  for (size_t at = 0; at < size; at += kChunk) {
    const size_t part = std::min(kChunk, size - at);
    CHECK(cudaMemcpy(pinned, data + at, part, cudaMemcpyDeviceToHost));
    if (write(file, pinned, part) != static_cast<ssize_t>(part)) std::exit(1);
  }
  close(file);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const size_t count = std::stoull(argv[1]) / sizeof(float);
  auto* data = allocate<float>(count);
  auto* sums = allocate<float>(size_t{kBlocks} * kThreads);
  fill<<<kBlocks, kThreads>>>(data, count);
  captured<<<kBlocks, kThreads>>>(data, count, std::string(argv[2]) == "rewrite", sums);
  fetch(sums);
  if (argc < 4) return 0;
  std::printf("%f\n",
              copy_and_write(reinterpret_cast<char*>(data), count * sizeof(float), argv[3]));
}
