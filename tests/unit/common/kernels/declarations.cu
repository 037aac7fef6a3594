// Variables and parameters of every kind.

#include <cstdio>

struct __attribute__((packed)) Packed {
  char tag;
  int* address;
};

struct Mixed {
  int number;
  int* first;
  int* second;
};

struct Large {
  char bytes[5000];
};

__device__ int counter = 7;
__device__ int zeros[100];
__managed__ short managed_total;

__constant__ float weights[4] = {1, 2};
static __constant__ int file_scope;
namespace physics {
__constant__ double2 gravity;
}
__constant__ Mixed mixed = {1, &counter, zeros + 2};
__constant__ Packed packed = {1, &counter};

extern "C" __global__ void no_parameters() {
  printf("%d\n", file_scope);
}

extern "C" __global__ void scalars(char a, double b, short c, float* out) {
  *out = a + b + c;
}

// Above 4352 bytes, parameters are described by records of another form.
extern "C" __global__ void large(int index, Large value, char* out) {
  *out = value.bytes[index];
}
