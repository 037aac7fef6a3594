// Times a kernel that only reads a buffer, and one that does nothing with it. hashing.py has
// cudatap hash the second alone, so its time is that of two hashes.
//
// usage: hashing BYTES CONTENT ROUNDS

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

constexpr int kThreads = 256;
constexpr int kLaunchesOfRound = 10;

enum Content { kRandom, kTokens, kPointers };

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "hashing: %s\n", cudaGetErrorString(result));
  std::exit(1);
}

__global__ void fill(uint64_t* words, size_t count, Content content) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (i >= count) return;
  uint64_t bits = (i + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  // As the upper half of a word, an int of 15 bits often looks like that of an address.
  if (content == kTokens) bits = bits >> 16 & 0x00007fff00007fff;
  if (content == kPointers) bits = reinterpret_cast<uint64_t>(words + bits % count);
  words[i] = bits;
}

template <int kLoads>
__global__ void read_all(const uint4* values, size_t count, unsigned* never) {
  const size_t first = blockIdx.x * size_t{kThreads} * kLoads + threadIdx.x;
  unsigned bits = 0;
#pragma unroll
  for (int i = 0; i < kLoads; ++i) {
    const size_t at = first + size_t{kThreads} * i;
    const uint4 value = at < count ? __ldg(values + at) : uint4{};
    bits ^= value.x ^ value.y ^ value.z ^ value.w;
  }
  if (bits == 0x5eed5eed) *never = bits;
}

__global__ void hashed(uint64_t* words) {
  if (threadIdx.x == 1) *words = 0;
}

template <class Launch>
double seconds_of(const Launch& launch) {
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  launch();
  check(cudaEventRecord(start));
  for (int i = 0; i < kLaunchesOfRound; ++i) launch();
  check(cudaEventRecord(end));
  check(cudaEventSynchronize(end));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, end));
  return milliseconds / 1e3 / kLaunchesOfRound;
}

template <int kLoads>
double seconds_to_read(const uint64_t* words, size_t bytes, unsigned* never) {
  const size_t count = bytes / sizeof(uint4);
  const auto blocks = static_cast<unsigned>((count - 1) / (size_t{kThreads} * kLoads) + 1);
  return seconds_of([&] {
    read_all<kLoads><<<blocks, kThreads>>>(reinterpret_cast<const uint4*>(words), count, never);
  });
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const size_t bytes = std::stoull(arguments[1]);
  const std::string name = arguments[2];
  const Content content = name == "tokens" ? kTokens : name == "pointers" ? kPointers : kRandom;
  const size_t size = bytes / sizeof(uint64_t);
  uint64_t* words = nullptr;
  unsigned* never = nullptr;
  check(cudaMalloc(&words, bytes));
  check(cudaMalloc(&never, sizeof *never));
  fill<<<static_cast<unsigned>((size - 1) / kThreads + 1), kThreads>>>(words, size, content);
  for (int round = std::stoi(arguments[3]); round > 0; --round) {
    // The card's bandwidth is that of the best of these.
    const double read = std::fmin(
        std::fmin(seconds_to_read<2>(words, bytes, never), seconds_to_read<4>(words, bytes, never)),
        std::fmin(seconds_to_read<8>(words, bytes, never),
                  seconds_to_read<16>(words, bytes, never)));
    std::printf("%g %g\n", read, seconds_of([&] { hashed<<<1, 1>>>(words); }));
  }
}
