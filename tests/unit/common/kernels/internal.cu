// Every kind of name in which nvcc puts its identifier of the file. It is built from two folders.

namespace {
__constant__ int anonymous_limit;
struct Tag {
  int value;
};
}  // namespace

namespace v2 {
static __constant__ int scoped_limit;
namespace {
__device__ int nested_count;
}
}  // namespace v2

static __constant__ int static_limit;
static __device__ int static_count;

static __device__ __noinline__ int next(int x) {
  static int calls;
  return x * static_limit + calls++;
}

template <class Action>
__device__ __noinline__ int call(Action action) {
  return action();
}

template <class Action>
__global__ void each(int* out, Action action) {
  __shared__ int tile[32];
  tile[threadIdx.x] = call(action);
  __syncthreads();
  *out = tile[*out];
}

static __global__ void plain(int* out) {
  *out = next(*out) + v2::scoped_limit + v2::nested_count++ + static_count++;
}

namespace {
__global__ void tagged(int* out, Tag tag) {
  *out = tag.value + anonymous_limit;
}
}  // namespace

static void with_lambda(int* out) {
  each<<<1, 1>>>(out, [] __device__() { return anonymous_limit + v2::nested_count; });
}

void launch_all(int* out) {
  with_lambda(out);
  plain<<<1, 1>>>(out);
  tagged<<<1, 1>>>(out, {});
}
