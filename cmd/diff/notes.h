// What a comparison says beside its differences. Each of these adds to `result.notes`.
#pragma once

#include <span>

#include "cmd/diff/allocation_pairing.h"
#include "cmd/diff/comparison.h"
#include "cmd/diff/lane_alignment.h"

namespace cudatap::diff {

// Buffers that were paired at their first use, and differ in kind or size.
void note_unlike_buffers(const run_file::Run& a, const run_file::Run& b,
                         const AllocationPairing& pairing, Comparison& result);
void note_graphs(const Side& a, const Side& b, std::span<const Step> steps, Comparison& result);
void note_ignored(const Ignored& ignored, Comparison& result);
// How the two were recorded. `result` must have its differences and totals.
void note_runs(const run_file::Run& a, const run_file::Run& b, Comparison& result);

}  // namespace cudatap::diff
