// The structs that the test kernels take, as both the kernels and the programs see them.
#pragma once

struct Settings {
  int steps;
  float dt;
  int* output;
};

// As large as a kernel's parameters can be.
struct Largest {
  unsigned char bytes[32764];
};
