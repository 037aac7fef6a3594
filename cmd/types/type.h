// What is known about the type of an argument or a constant.
#pragma once

#include <cstdint>
#include <string>

namespace cudatap::types {

enum class Encoding : uint8_t {
  // A struct, an enumeration, or no type at all: only the bytes are known.
  opaque,
  signed_integer,
  unsigned_integer,
  boolean,
  float16,
  bfloat16,
  float32,
  float64,
  pointer
};

struct Type {
  Encoding encoding = Encoding::opaque;
  // As C++ spells it. Empty if unknown.
  std::string name;
};

}  // namespace cudatap::types
