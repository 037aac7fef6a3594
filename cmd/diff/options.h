// What a comparison lets pass.
#pragma once

#include "cmd/diff/tolerance.h"

namespace cudatap::diff {

class IgnoreRules;
class Learner;

struct Options {
  // Nothing is ignored, and changed code alone makes the runs different.
  bool strict = false;
  Tolerance tolerance;
  // Null where there are none.
  const IgnoreRules* rules = nullptr;
  // Set while a baseline is made. It is told of each difference.
  Learner* learner = nullptr;
};

}  // namespace cudatap::diff
