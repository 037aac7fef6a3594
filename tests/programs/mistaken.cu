// Two launches whose arguments are not what their kernels take them for. Neither kernel uses a
// pointer that the mistake has spoiled.

#include <cuda_runtime.h>

#ifdef __CUDA_ARCH__
using Index = int;
#else
using Index = long;
#endif

struct Job {
  Index rows;
  Index columns;
  float* data;
  double gain;
};

extern "C" __global__ void fill(float* out, float value) {
  *out = value;
}

__global__ void count(float* out, Job job) {
  *out = static_cast<float>(job.rows * job.columns);
}

int main() {
  float* out = nullptr;
  cudaMalloc(&out, 64);
  double value = 0.1;
  void* arguments[] = {&out, &value};
  cudaLaunchKernel(reinterpret_cast<const void*>(fill), 1, 1, arguments, 0, nullptr);
  count<<<1, 1>>>(out, {5, 7, out + 4, 2.5});
  return cudaDeviceSynchronize();
}
