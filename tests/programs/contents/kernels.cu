// Kernels of one thread that read and write buffers. tests/stand_in_driver/kernels.cpp imitates
// them. With -DCHANGED, `multiply` has other code and other results.

#ifdef CHANGED
constexpr unsigned kRounding = 1;
// The stand-in knows this build by it.
__device__ int is_changed;
#else
constexpr unsigned kRounding = 0;
#endif

__constant__ const int* source[40];

extern "C" {

__global__ void multiply(unsigned* out, const unsigned* in, int count, unsigned by) {
  for (int i = 0; i < count; ++i) out[i] = in[i] * by + kRounding;
}

__global__ void multiply_in_tiles(unsigned* out, const unsigned* in, int count, unsigned by) {
  for (int i = 0; i < count; ++i) out[i] = in[i] * by + 1;
}

// Copies `count` bytes in runs, whose starts are `stride` apart.
__global__ void spread(char* out, const char* in, int count, int run, int stride) {
  for (int i = 0; i < count; ++i) out[i / run * stride + i % run] = in[i];
}

// Writes something else in every run.
__global__ void stamp(unsigned long long* out) {
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(*out));
}

__global__ void follow(int* out) {
  *out = *source[0];
}

__global__ void deposit(unsigned* const* place) {
  **place = kRounding;
}

// As far as its code tells, it may follow its first pointer. It never reads the second.
__global__ void look(int* maybe, const void* /*stale*/) {
  if (threadIdx.x == 1) *maybe = 0;
}
}
