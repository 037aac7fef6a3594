// Finds places where two long sequences surely belong together, as patience diff does.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "cmd/diff/token.h"

namespace cudatap::diff {

struct Anchor {
  size_t a = 0;
  size_t b = 0;
};

// The starts of stretches that occur exactly once in each sequence: the most that rise in both.
std::vector<Anchor> find_anchors(std::span<const Token> a, std::span<const Token> b);

}  // namespace cudatap::diff
