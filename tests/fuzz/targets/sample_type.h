// A struct with a member of each kind, for the texts that name parts of a variable.
#pragma once

#include <string>

#include "cmd/declarations/signatures.h"

namespace cudatap::fuzz {

inline const run::TypeRef& sample_type() {
  static const std::string definitions = R"(
      enum class Pace : short { slow = -1, fast = 7 };
      struct Empty {};
      struct __attribute__((packed)) Tight { char tag; double weight; };
      struct Base { int id; };
      struct S : Base {
        unsigned on : 1; int delta : 5; long far : 40;
        union { float f; unsigned u; };
        short grid[2][3]; Tight tight[2]; Pace pace; char text[8]; bool b; Empty e;
        __half h; __nv_bfloat16 bf; __nv_fp8_e4m3 f8; __int128 big; double d;
        S* next; float* p; void* v;
      };)";
  static const run::TypeRef type = declarations::Signatures({&definitions, 1}).type_named("S");
  return type;
}

}  // namespace cudatap::fuzz
