// Takes the trials of autotuners out of two lanes, where the runs did not make the same ones.
//
// An edit distance would hold one candidate against the next. Here each distinct trial is paired
// once, and its repetitions are set aside.
#pragma once

#include <vector>

#include "cmd/diff/lane_alignment.h"

namespace cudatap::diff {

enum class Scope : uint8_t {
  lane,
  // The streams of a process, end to end. It takes only what a baseline knows, or is to learn.
  process
};

// Removes launches from the lanes, and appends a step for each.
void take_out_trials(const Side& side_a, const Side& side_b, Lane& a, Lane& b, Scope scope,
                     std::vector<Step>& steps);

}  // namespace cudatap::diff
