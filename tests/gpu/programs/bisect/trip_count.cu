// Loops in templates whose bound has outgrown a promise. Only the optimiser acts on the promise,
// so they run in full with -G and are cut short without.
#include "buffers.h"

constexpr size_t kRows = 64;
constexpr size_t kStride = 16;

template <size_t kLongest>
struct Extent {
  size_t length;

  __device__ size_t end() const {
    __builtin_assume(length <= kLongest);
    return length;
  }
};

template <class Range, class Visit>
__device__ void for_each_index(const Range& range, Visit visit) {
  const size_t end = range.end();
  for (size_t i = 0; i < end; ++i) {  // the loop
    visit(i);
  }
}

__global__ void halve(float* values) {
  values[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5f;
}

template <class Range>
__global__ void sum_rows(float* sums, const float* values, Range columns) {
  const float* row = values + threadIdx.x * kStride;
  float sum = 0;
  for_each_index(columns, [&](size_t i) {
    sum += row[i];  // the sum's term
  });
  sums[threadIdx.x] = sum;  // the sum's store
}

template <class Range>
__global__ void copy_rows(float* to, const float* from, Range columns) {
  const size_t row = threadIdx.x * kStride;
  for_each_index(columns, [&](size_t i) {
    to[row + i] = from[row + i];  // the copy
  });
}

template <class Range>
__global__ void count_rows(float* counts, const float*, Range columns) {
  unsigned count = 0;
  for_each_index(columns, [&](size_t) {
    ++count;  // the count
  });
  counts[threadIdx.x] = static_cast<float>(count);
}

template <size_t kLongest>
void play(void (*kernel)(float*, const float*, Extent<kLongest>)) {
  float* values = random_reals(kRows * kStride);
  float* results = zeros<float>(kRows * kStride);
  halve<<<kStride, kRows>>>(values);
  kernel<<<1, kRows>>>(results, values, Extent<kLongest>{11});
  halve<<<kStride, kRows>>>(results);
  print_digest(results, kRows * kStride);
}

int main(int argc, char** argv) {
  return play_scenario(argc, argv,
                       {{"sum", [] { play(sum_rows<Extent<1>>); }},
                        {"copy", [] { play(copy_rows<Extent<1>>); }},
                        {"count", [] { play(count_rows<Extent<1>>); }},
                        {"healthy", [] { play(sum_rows<Extent<4096>>); }}});
}
