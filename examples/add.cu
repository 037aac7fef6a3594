// Adds two numbers on the GPU: `add 10 15`.

#include <cstdio>
#include <cstdlib>

__global__ void add(int a, int b, int* d) {
  *d = a + b;
}

static void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "add: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fprintf(stderr, "usage: add A B\n");
    return 2;
  }
  const int a = std::atoi(argv[1]);
  const int b = std::atoi(argv[2]);

  int* d = nullptr;
  check(cudaMalloc(&d, sizeof(int)));
  add<<<1, 1>>>(a, b, d);
  check(cudaGetLastError());

  int sum = 0;
  check(cudaMemcpy(&sum, d, sizeof(int), cudaMemcpyDeviceToHost));
  check(cudaFree(d));
  std::printf("%d + %d = %d\n", a, b, sum);
  return 0;
}
