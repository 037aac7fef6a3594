// The ways to write a variable's name.
#pragma once

#include <string>
#include <vector>

namespace cudatap::banks {

// "ns::table", then "table", then the mangled name.
std::vector<std::string> spellings_of(const std::string& readable, const std::string& mangled);

}  // namespace cudatap::banks
