// The way from a difference to the rule that silences it.
#pragma once

#include <string>
#include <vector>

#include "cmd/diff/comparison.h"

namespace cudatap::diff {

// For each change in the comparison, the narrowest rule that covers it. Each comes once, in the
// order of the differences.
std::vector<std::string> rules_for(const Comparison& comparison);

}  // namespace cudatap::diff
