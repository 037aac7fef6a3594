// Puts a mismatch into words: what it is called, and its value in each run.
#pragma once

#include "cmd/diff/comparison.h"
#include "cmd/diff/lane_alignment.h"
#include "cmd/diff/mismatch.h"

namespace cudatap::diff {

Change describe(const Side& a, const Side& b, Step step, const Mismatch& mismatch);

}  // namespace cudatap::diff
