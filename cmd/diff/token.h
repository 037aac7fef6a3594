// A launch, reduced to what alignment needs.
#pragma once

#include <cstdint>

namespace cudatap::diff {

struct Token {
  // Equal for launches that are the same.
  uint64_t exact = 0;
  // A one-byte key for each of eight parts of the launch, to tell how near two launches are.
  uint64_t sketch = 0;
  uint64_t kernel = 0;
};

}  // namespace cudatap::diff
