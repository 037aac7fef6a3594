// `add` hands its work to a kernel that it launches itself.

__global__ void store_sum(int a, int b, int* sum) {
  *sum = a + b;
}

__global__ void add(int a, int b, int* sum) {
#ifdef __NVCC__  // Clang has no launches in device code
  store_sum<<<1, 1>>>(a, b, sum);
#else
  *sum = a + b;
#endif
}
