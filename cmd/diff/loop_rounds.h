// Tells more or fewer rounds of a baseline's loop from rounds that have other launches.
#pragma once

#include <map>
#include <set>
#include <span>

#include "cmd/diff/step_order.h"

namespace cudatap::diff {

// The length of the round that `keys` repeats, or its own length. It is not empty.
size_t round_length(std::span<const uint64_t> keys);

class LoopRounds {
 public:
  // `baseline` is the order of a run that has one.
  explicit LoopRounds(const StepOrder& baseline);

  // Whether, at this place of the other run's stream and the next, two kernels of one loop follow
  // each other as they never do in the baseline's `stream`.
  bool is_broken_at(Id stream, const Side& other, const Lane& lane, size_t place) const;

 private:
  static constexpr uint64_t kNoLoop = 0;

  // By stream and kernel: a key of the loop's kernels, if it comes and goes with that loop alone.
  std::map<std::pair<Id, uint64_t>, uint64_t> loops_;
  // A stream, a kernel and the next.
  std::set<std::tuple<Id, uint64_t, uint64_t>> successions_;
};

}  // namespace cudatap::diff
