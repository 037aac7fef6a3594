// Kernels that read their arguments in each of the ways that diff tells apart. None has an effect.

#include <cstdint>

template <class... Values>
__device__ __forceinline__ void keep(Values... values) {
  if (((clock64() == static_cast<long long>(values)) || ...)) __nanosleep(1);
}

struct Flagged {
  bool flag;
  uint64_t whole;
};

struct Rate {
  float rate;
  uint64_t whole;
};

template <class Item>
struct Table {
  Item items[32 / sizeof(Item)];
};

__constant__ int used = 1;
__constant__ int spare = 2;

namespace {

__constant__ int local_gain = 3;
__device__ int local_counter;

struct Local {
  int value;
};

}  // namespace

static __constant__ int file_gain = 4;

// Its name holds nvcc's identifier of the file.
__global__ void anonymous(Local local) {
  keep(local.value, local_gain, file_gain, reinterpret_cast<size_t>(&local_counter));
}

extern "C" {

__global__ void first_only(uint64_t first, uint64_t) {
  keep(first);
}

__global__ void both(uint64_t first, uint64_t second) {
  keep(first, second);
}

__global__ void flagged(Flagged given) {
  keep(given.flag, given.whole);
}

__global__ void rate(Rate given) {
  keep(given.rate, given.whole);
}

__global__ void index_words(const __grid_constant__ Table<uint64_t> table) {
  keep(table.items[threadIdx.x]);
}

__global__ void index_ints(const __grid_constant__ Table<int> table) {
  keep(table.items[threadIdx.x]);
}

__global__ void index_bytes(const __grid_constant__ Table<char> table) {
  keep(table.items[threadIdx.x]);
}

__global__ void by_address(const __grid_constant__ Table<uint64_t> table) {
  keep(reinterpret_cast<size_t>(&table));
}

__global__ void read_used(uint64_t word) {
  keep(used, word);
}

__global__ void read_spare() {
  keep(spare);
}
}
