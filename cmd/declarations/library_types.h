// The types whose layout their name tells: C++'s own, CUDA's, and those of common libraries.
#pragma once

#include <string_view>

#include "cmd/records/type.h"

namespace cudatap::declarations {

// `name` is spelled as the demangler, GCC's or Clang's DWARF, or a person spells it, with or
// without cv-qualifiers: "unsigned long", "long unsigned int", "uint32_t", "const float*",
// "__half", "__nv_bfloat162", "__nv_fp8_e4m3", "float4", "dim3", "c10::Half",
// "std::array<char*, 3ul>", "CUtensorMap_st" (opaque, 128 bytes). The result has `name` as its
// name. Null if it is unknown.
run::TypeRef library_type(std::string_view name);

// A type, with what it takes to place it in a struct.
struct AlignedType {
  // Null if it is unknown.
  run::TypeRef type;
  uint32_t alignment = 1;
  // Whether it is sure to be a POD in the sense of C++03, on which the ABI's layout depends.
  bool is_plain = true;
};

// As library_type(), for a name in source code. There "half", "uint" and "cuComplex" are the usual
// typedefs. In a binary such a name can only be a class of the program's own.
AlignedType written_library_type(std::string_view name);

// `name` for an instance of `family`, such as "std::array" or "c10::complex". `count` is the second
// template argument, and 0 if there is none.
AlignedType library_instance(std::string_view name, std::string_view family,
                             const AlignedType& element, uint64_t count);

// Null if it would be too large.
run::TypeRef array_type(std::string_view name, const run::TypeRef& element, uint64_t count);

// One of the keywords that make up a built-in type: "unsigned", "long", "float".
bool is_built_in_word(std::string_view word);

// The same type under another name.
run::TypeRef renamed(const run::TypeRef& type, std::string_view name);

}  // namespace cudatap::declarations
