// Has internal names that kinds.cu has too, with other layouts of the same size.
struct Pair {
  int first;
  float second;
};

namespace {
struct Local {
  double whole;
};
}  // namespace
static __constant__ Local setting;
static __global__ void twin(Local* result, Local other) {
  result->whole = other.whole + setting.whole;
}
static __constant__ Pair agreed;

__global__ void only_in_twin(float* out) {
  *out = agreed.second;
}

void launch_twin(int blocks) {
  twin<<<blocks, 1>>>(nullptr, {});
}
