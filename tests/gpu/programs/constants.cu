// Writes __constant__ variables in every way there is. Each `read_*` launch prints, as a line of
// JSON, what the kernel itself found in them: the truth to hold a recording against.

#include <cstdio>

#include "gpu_clock.h"
#include "scenario.h"

__constant__ int table[4] = {1, 2, 3, 4};
static __constant__ int file_local = 5;
namespace physics {
__constant__ int gravity = 6;
}
namespace {
__constant__ int unnamed_scope = 7;
}
__device__ int targets[4] = {10, 20, 30, 40};
__constant__ int* cursor = &targets[2];

struct Seen {
  int table[4];
  int file_local;
  int gravity;
  int unnamed_scope;
  int at_cursor;
  int* cursor;
};

__device__ __forceinline__ void look(const int* entries, Seen* seen) {
  for (int i = 0; i < 4; ++i) seen->table[i] = entries[i];
  seen->file_local = file_local;
  seen->gravity = physics::gravity;
  seen->unnamed_scope = unnamed_scope;
  seen->at_cursor = *cursor;
  seen->cursor = cursor;
}

__device__ __noinline__ void look_in_callee(Seen* seen) {
  look(table, seen);
}

extern "C" __global__ void read_directly(Seen* seen) {
  look(table, seen);
}

extern "C" __global__ void read_in_callee(Seen* seen) {
  look_in_callee(seen);
}

// A trip through memory hides the address space, so that no instruction names the constant bank.
extern "C" __global__ void peek_by_generic_address(const int* volatile* slot, int* entry) {
  *slot = table;
  *entry = **slot;
}

extern "C" __global__ void store(int value, int* destination) {
  *destination = value;
}

extern "C" __global__ void hold_stream(unsigned long long duration) {
  const unsigned long long start = gpu_nanoseconds();
  while (gpu_nanoseconds() - start < duration) {
  }
}

namespace {

class Readings {
 public:
  Seen* next() { return seen_ + count_++; }

  void print() const {
    for (int i = 0; i < count_; ++i) {
      const Seen seen = fetch(seen_ + i);
      std::printf(
          "{\"table\":[%d,%d,%d,%d],\"file_local\":%d,\"gravity\":%d,\"unnamed_scope\":%d,"
          "\"at_cursor\":%d,\"cursor\":%llu}\n",
          seen.table[0], seen.table[1], seen.table[2], seen.table[3], seen.file_local, seen.gravity,
          seen.unnamed_scope, seen.at_cursor, reinterpret_cast<unsigned long long>(seen.cursor));
    }
  }

 private:
  static constexpr int kCapacity = 16;
  Seen* seen_ = allocate<Seen>(kCapacity);
  int count_ = 0;
};

template <typename Symbol>
void set(Symbol& symbol, int value) {
  CHECK(cudaMemcpyToSymbol(symbol, &value, sizeof(value)));
}

void write_every_way(cudaStream_t stream) {
  Readings readings;
  int* table_address = nullptr;
  CHECK(cudaGetSymbolAddress(reinterpret_cast<void**>(&table_address), table));
  int* pinned = nullptr;
  CHECK(cudaMallocHost(&pinned, sizeof(table)));
  for (int i = 0; i < 4; ++i) pinned[i] = 21 + i;
  int* on_device = allocate<int>();

  // Loading a kernel may wait for the GPU, so each one runs once before the stream is held.
  store<<<1, 1, 0, stream>>>(31, on_device);
  read_directly<<<1, 1, 0, stream>>>(readings.next());
  CHECK(cudaDeviceSynchronize());

  const int from_host[4] = {11, 12, 13, 14};
  CHECK(cudaMemcpyToSymbol(table, from_host, sizeof(table)));
  set(file_local, 15);
  set(physics::gravity, 16);
  set(unnamed_scope, 17);
  CHECK(cudaDeviceSynchronize());
  read_in_callee<<<1, 1, 0, stream>>>(readings.next());

  // The host runs ahead from here, so only values taken in stream order are right.
  hold_stream<<<1, 1, 0, stream>>>(50 * kMillisecond);
  CHECK(cudaMemcpyToSymbolAsync(table, pinned, sizeof(table), 0, cudaMemcpyHostToDevice, stream));
  read_directly<<<1, 1, 0, stream>>>(readings.next());
  CHECK(cudaMemcpyAsync(table_address, on_device, sizeof(int), cudaMemcpyDeviceToDevice, stream));
  read_directly<<<1, 1, 0, stream>>>(readings.next());
  CHECK(cudaMemsetAsync(table_address + 1, 0xff, sizeof(int), stream));
  read_directly<<<1, 1, 0, stream>>>(readings.next());
  store<<<1, 1, 0, stream>>>(43, table_address + 2);
  read_directly<<<1, 1, 0, stream>>>(readings.next());
  read_directly<<<1, 1, 0, stream>>>(readings.next());
  readings.print();
}

void generic_address() {
  set(table, 99);
  int* entry = allocate<int>();
  peek_by_generic_address<<<1, 1>>>(allocate<const int*>(), entry);
  std::printf("%d\n", fetch(entry));
}

void read_once() {
  Readings readings;
  read_directly<<<1, 1>>>(readings.next());
  readings.print();
}

void reset() {
  set(table, 51);
  read_once();
  CHECK(cudaDeviceReset());
  read_once();
  set(table, 52);
  read_once();
  CHECK(cudaDeviceReset());
}

}  // namespace

int main(int argc, char** argv) {
  return play_scenario(argc, argv,
                       {{"created-stream", [] { write_every_way(create_stream()); }},
                        {"default-stream", [] { write_every_way(nullptr); }},
                        {"generic-address", generic_address},
                        {"reset", reset}});
}
