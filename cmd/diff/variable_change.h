// Words for a mismatch in an argument or a constant.
#pragma once

#include "cmd/diff/comparison.h"
#include "cmd/diff/lane_alignment.h"
#include "cmd/diff/mismatch.h"

namespace cudatap::diff {

Change describe_variable(const Side& a, const Side& b, Step step, const Mismatch& mismatch);

// Why two pointers lead to allocations that are not partners, as far as the pairing tells.
std::string explain_partners(const Mismatch& mismatch, Id allocation_in_a, Id allocation_in_b);

}  // namespace cudatap::diff
