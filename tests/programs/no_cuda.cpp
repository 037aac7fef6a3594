// A program that has nothing to do with CUDA.

#include <cstdio>

int main() {
  std::puts("hello");
  return 3;
}
