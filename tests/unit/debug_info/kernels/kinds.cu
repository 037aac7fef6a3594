// Kernels of every linkage, and types that are hard to get right. It is linked with twin.cu, and
// never run.
#include <cstdint>

struct Pair {
  int first;
  float second;
};

// twin.cu has others of the same names.
namespace {
struct Local {
  int left;
  int right;
};
}  // namespace
static __constant__ Local setting;
static __global__ void twin(Local* out, Local local) {
  *out = {local.left + setting.left, local.right};
}
static __constant__ Pair agreed;

__global__ void plain(float* out, Pair pair, int /*unnamed*/) {
  *out = pair.second + agreed.second;
}

// Host functions with the names and the parameter types of kernels.
namespace cpu {
void plain(float* result, Pair both, int count) {
  *result = both.second * static_cast<float>(count);
}
template <class T, int kTimes>
void generic(T* target, T source) {
  *target = source;
}
template void generic<float, 2>(float*, float);
}  // namespace cpu
extern "C" void host_only(float* result, Pair both) {
  *result = both.second;
}

__global__ void overloaded(int* counts, int first) {
  *counts = first;
}
__global__ void overloaded(float* values, unsigned second) {
  *values = static_cast<float>(second);
}

namespace outer::inner {
__constant__ Pair nested;
__global__ void scoped(float* out, const Pair pair) {
  *out = pair.second + nested.second;
}
}  // namespace outer::inner

namespace {
__constant__ Pair concealed;
__global__ void hidden(float* __restrict__ out, Pair pair) {
  *out = pair.second + concealed.second;
}
}  // namespace

static __global__ void internal(float* out, Pair pair) {
  *out = pair.second;
}

extern "C" __global__ void c_linkage(float* out, Pair pair) {
  *out = pair.second;
}

__global__ void referring(const Pair& pair, float* out) {
  *out = pair.second;
}

template <class T, int kTimes>
__global__ void generic(T* out, T value) {
  *out = value * kTimes;
}

template <class T>
__constant__ T per_type[2];

struct Shared {
  int common;
};
struct Dynamic {
  virtual __host__ __device__ int get() const { return own; }
  int own;
};
struct Diamond : virtual Shared {
  char own;
};
struct Deeper : Diamond {
  char last;
};
struct Tail {
  char count;
  int none[0];
  int rest[];
};
struct __attribute__((packed)) Packed {
  char tag;
  uint32_t across : 31;
  uint64_t whole;
};
struct Copied {
  Copied() = default;
  __host__ __device__ Copied(const Copied& other) : value(other.value), mark(other.mark) {}
  long value;
  char mark;
};
using Anonymous = struct {
  wchar_t wide;
  char16_t unit;
  decltype(nullptr) null;
  int (Dynamic::*method)() const;
  const char* const* names;
  long double* extended;
};
struct Reusing : Copied {
  char more;
};
struct Holder {
  Dynamic dynamic;
  Deeper deeper;
};
// GCC describes a class with a virtual table only where it emits the table.
void* make_virtual(bool is_deeper) {
  return is_deeper ? new Deeper : new Diamond;
}

// NOLINTBEGIN(performance-unnecessary-value-param): a kernel takes values
__global__ void awkward(long* out, Tail tail, Packed packed, Reusing reusing, Anonymous anonymous,
                        Holder holder) {
  *out = tail.count + packed.across + reusing.more + anonymous.wide + holder.dynamic.own +
         holder.deeper.last + per_type<short>[1];
}
// NOLINTEND(performance-unnecessary-value-param)

// The cubin's DWARF lacks `unused`, and sizes cannot tell which of the two it has.
// NOLINTNEXTLINE(misc-unused-parameters)
__global__ void sparse(const __grid_constant__ Pair unused, const __grid_constant__ Pair used,
                       short count) {
  asm volatile("" ::"r"(used.first + count));
}

template <class T>
struct Box {
  using value_type = T;
};

template <class Body, class Value>
__global__ void mixed(Body body, Value value) {
  body(value);
}

// What a macro that only one side sees can do.
struct Resized {
  int count;
#ifdef __CUDA_ARCH__
  int extra;
#endif
};
struct Reordered {
#ifdef __CUDA_ARCH__
  int width, height;
#else
  int height, width;
#endif
};
__constant__ Reordered c_reordered;

__global__ void resized(int* out, Resized value) {
  *out = value.count;
}
__global__ void reordered(int* out, Reordered value) {
  *out = value.width + c_reordered.width;
}

template <class Body>
__global__ void each(Body body) {
  body();
}

template <class Body>
struct Wrapped {
  int before;
  Body body;
  __device__ void operator()() const { body(); }
};

template <class T>
void launch_lambdas(T* out, T value) {
  Pair pair{};
  short table[3] = {};
  const auto inner = [=] __device__() { *out = value + pair.first + table[1]; };
  each<<<1, 1>>>(inner);
  each<<<1, 1>>>(Wrapped<decltype(inner)>{1, inner});
  each<<<1, 1>>>([=] __host__ __device__() { *out = value; });
  each<<<1, 1>>>([] __device__() {});
}

struct Owner {
  int* target;
  void launch(int amount) {
    each<<<1, 1>>>([this, amount] __host__ __device__() { *target = amount; });
  }
};

void launch_kinds(float* out) {
  Owner().launch(1);
  // The stub has a typedef with a mangled name for the second parameter too.
  const auto store = [=] __device__(Box<Local>::value_type local) { *out = float(local.left); };
  mixed<<<1, 1>>>(store, Box<Local>::value_type{});
  twin<<<1, 1>>>(nullptr, {});
  hidden<<<1, 1>>>(out, {});
  internal<<<1, 1>>>(out, {});
  generic<float, 2><<<1, 1>>>(out, 1);
  generic<uint64_t, 3><<<1, 1>>>(nullptr, 1);
  launch_lambdas(out, 1.0F);
  launch_lambdas<int>(nullptr, 1);
}
