// Aligns two sequences of launches, in time and memory that grow linearly with their length.
//
// This is an edit distance and not a longest common subsequence, as in text diffs: a launch with a
// changed argument must stay paired with its counterpart, even where every launch has changed.
#pragma once

#include <span>
#include <vector>

#include "cmd/diff/token.h"

namespace cudatap::diff {

enum class Move : uint8_t { pair, only_a, only_b };

struct AlignmentOptions {
  // That side's recording stopped early, so the other's surplus belongs at the end.
  bool a_cut_short = false;
  bool b_cut_short = false;
  // Sequences whose whole table takes no more cells for each launch are aligned exactly.
  size_t cells_per_launch = 0;
};

std::vector<Move> align(std::span<const Token> a, std::span<const Token> b,
                        const AlignmentOptions& options);

}  // namespace cudatap::diff
