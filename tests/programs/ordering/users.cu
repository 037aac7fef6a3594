// Kernels that use buffers and constants in the ways that the rules about order tell apart.

__constant__ int scale = 3;
__constant__ int offset;
__constant__ int table[8];
__constant__ int other_table[8] = {1, 2, 3};

__global__ void fill(int* out) {
  *out = 1;
}

__global__ void twice(const int* in, int* out) {
  *out = 2 * *in;
}

__global__ void either(int* in, int* out) {
  *out = 2 * *in;
}

__global__ void poll(volatile int* flag) {
  if (*flag == 12345) __nanosleep(1);
}

__global__ void scaled(int* out) {
  *out = scale;
}

__global__ void shifted(int* out) {
  *out = offset;
}

__global__ void look_up(int* out) {
  *out = table[threadIdx.x];
}

__global__ void look_up_other(int* out) {
  *out = other_table[threadIdx.x];
}

// The stand-in driver imitates it.
extern "C" __global__ void multiply(unsigned* out, unsigned* in, int count, int by) {
  for (int i = 0; i < count; ++i) out[i] = in[i] * by;
}
