// Memory as an array of one type: by its name, and as NumPy has it.
#pragma once

#include <optional>
#include <string>

#include "cmd/records/type.h"

namespace cudatap::fault_memory {

// A scalar, and how many of them stand side by side in one element, as in float4.
struct Elements {
  run::TypeRef scalar;
  uint32_t width = 1;

  uint64_t size() const { return uint64_t{scalar->size} * width; }
};

// Empty for a type that is not made of one kind of scalar.
std::optional<Elements> elements_of(const run::TypeRef& type);
// C++'s names, CUDA's and NumPy's. Throws Error.
Elements elements_named(const std::string& name);

// What a .npy file starts with. NumPy lacks bfloat16 and the 8-bit floats, so those are integers.
std::string npy_header(const Elements& elements, uint64_t count);
bool numpy_lacks(const Elements& elements);

}  // namespace cudatap::fault_memory
