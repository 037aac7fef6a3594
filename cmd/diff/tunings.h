// Recognises the trials of an autotuner among the launches of one lane.
//
// A tuner launches one candidate again and again on the same buffers, and then the next. Triton,
// TorchInductor and XLA also put a launch of their own between the trials, which clears the cache
// or holds the stream back. That one is the marker.
#pragma once

#include <vector>

#include "cmd/diff/side.h"

namespace cudatap::diff {

// Its places count from the start of the lane.
struct Tuning {
  // With what lies between the trials and prepares them.
  size_t begin = 0;
  size_t end = 0;
  // Rising. The program's own launches may lie between two series of trials, and are not here.
  std::vector<size_t> trials;
  // One launch of the marker, or the first trial where there is none.
  size_t marker = 0;
  bool has_marker = false;
};

// A key of the kernel's name, the grid, the block and the shared memory. It holds across runs.
uint64_t shape_key(const Side& side, uint32_t launch);
// The same with the code, which may be all that tells two candidates apart.
uint64_t variant_key(const Side& side, uint32_t launch);

// These return them in order. One of each kind may cover the same launches.
std::vector<Tuning> find_tunings_with_marker(const Side& side, const Lane& lane);
std::vector<Tuning> find_tunings_without_marker(const Side& side, const Lane& lane);
// Both kinds, where those with a marker come first. None overlaps another.
std::vector<Tuning> find_tunings(const Side& side, const Lane& lane);

}  // namespace cudatap::diff
