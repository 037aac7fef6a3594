// What alignment should overlook in a kernel's launches, since it will be excused afterwards.
#pragma once

#include <vector>

#include "cmd/diff/side.h"

namespace cudatap::diff {

struct Leniency {
  bool is_ignored = false;
  // Not 0 for the bytes of the parameter bank that say nothing. It may end early.
  std::vector<uint8_t> skipped;
};

// By kernel of `side`. Empty where neither an ignore file nor a baseline has a say.
std::vector<Leniency> leniency_for(const Side& side, const Side& other);

}  // namespace cudatap::diff
