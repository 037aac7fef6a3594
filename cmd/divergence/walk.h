// From an element that two builds leave differently, back to where they part.
#pragma once

#include "cmd/divergence/evidence.h"

namespace cudatap::divergence {

// In global memory. Its two values have one size, of at most 8 bytes, and differ.
struct Element {
  uint64_t address = 0;
  Both<Number> values;
};

// A question that fails ends the walk, and its message becomes the story's limit.
Story walk_back(Evidence& evidence, const Element& element);

}  // namespace cudatap::divergence
