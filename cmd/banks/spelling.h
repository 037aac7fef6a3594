// The ways to write a variable's name, and the names that are near a wrong one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cudatap::banks {

// "ns::table", then "table", then the mangled name.
std::vector<std::string> spellings_of(const std::string& readable, const std::string& mangled);

// A few of `names`, the nearest to `wanted` first.
std::vector<std::string> nearest_names(std::string_view wanted, std::vector<std::string> names);

}  // namespace cudatap::banks
