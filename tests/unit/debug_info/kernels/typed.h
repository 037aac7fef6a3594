// The types of typed.cu, for it and for the tests that compare their layouts with the compiler's.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <vector_types.h>

#include <cstddef>
#include <cstdint>

namespace ns {

struct Range {
  short low;
  int high;
};

struct Config {
  char tag;
  double dt;
  uint32_t steps;
  bool verbose;
  Range range;
  const float* input;
  size_t count;
  static constexpr int kVersion = 3;
};

}  // namespace ns

struct Grid {
  float weights[2][3];
  ns::Range ranges[2];
  char label[6];
};

template <class Limb, int kLimbs>
struct LargeUint {
  Limb limbs[kLimbs];
};

struct Empty {};

struct Position {
  float x;
  float y;
};

class Charge {
 public:
  char sign;
  double amount;
};

struct Particle : Empty, Position, Charge {
  unsigned short id;
};

enum Colour { red = 1, green = 2, blue = 4 };
enum class Direction : int8_t { back = -1, forward = 1 };
enum class Mask : uint64_t { low = 1, high = 0x8000000000000000 };

struct Modes {
  Direction direction;
  Colour colour;
  Mask mask;
};

struct Flags {
  unsigned ready : 1;
  int delta : 5;
  unsigned : 3;
  unsigned wide : 17;
  Colour colour : 4;
  uint64_t large : 40;
  bool last : 1;
};

union Word {
  uint32_t bits;
  float real;
  unsigned char bytes[4];
};

struct Tagged {
  char kind;
  union {
    int whole;
    float fraction;
  };
  struct {
    short row;
    short column;
  } cell;
  Word word;
};

struct Narrow {
  __half half;
  __nv_bfloat16 brain;
  __nv_fp8_e4m3 e4m3;
  __nv_fp8_e5m2 e5m2;
  __half2 halves;
  __nv_bfloat162 brains;
};

struct Vectors {
  uchar3 pixel;
  float4 colour;
  int2 corner;
  uint3 extent;
};

struct Unusual {
  __int128 huge;
  decltype(&ns::Range::high) field;
  void (*callback)(int, float);
  float (*rows)[3];
  long long signed_wide;
};
