// One kernel leaves a number in the device's heap, and the next reads it.

#include "scenario.h"

__global__ void leave(int** place) {
  *place = new int(42);
}

__global__ void pick_up(int* const* place, int* out) {
  *out = **place;
}

int main() {
  auto* place = allocate<int*>();
  int* out = allocate<int>();
  leave<<<1, 1>>>(place);
  pick_up<<<1, 1>>>(place, out);
  std::printf("out=%d\n", fetch(out));
}
