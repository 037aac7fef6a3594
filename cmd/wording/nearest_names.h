// The names to offer for one that is misspelled.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cudatap {

// A few of `names`, the nearest to `wanted` first.
std::vector<std::string> nearest_names(std::string_view wanted, std::vector<std::string> names);

}  // namespace cudatap
