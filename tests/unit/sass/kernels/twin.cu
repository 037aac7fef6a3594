// Compiled with and without -DSECOND, it gives two files whose kernels are hard to tell apart.

#ifdef SECOND
#define MEMBER second
#define FACTOR 3
#else
#define MEMBER first
#define FACTOR 2
#endif

struct Pair {
  int other;
  int MEMBER;
};

// One name, and other code in each file.
static __global__ void local(int* out, Pair pair) {
  *out = pair.MEMBER * FACTOR;
}

// One name, and the same code.
static __global__ void copied(int* out) {
  *out = 1;
}

#ifndef SECOND
__global__ void add(int*) {}
__global__ void add_more(int*) {}
__global__ void overloaded(int*) {}
__global__ void overloaded(float*) {}
namespace ns {
template <int kCount>
__global__ void fill(int*) {}
template __global__ void fill<4>(int*);
}  // namespace ns
__global__ void fill_all(int*) {}
#endif

void MEMBER() {
  local<<<1, 1>>>(nullptr, {});
  copied<<<1, 1>>>(nullptr);
}

#ifdef SECOND
int main() {}
#endif
