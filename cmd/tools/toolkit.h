// Finds the programs of a CUDA toolkit, and quotes what they say.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cudatap::tools {

// Each that there is on PATH and in the toolkits, the likeliest first. If the environment variable
// `setting` is set, that program alone; Error is thrown if it is none.
std::vector<std::string> toolkit_programs(const std::string& name, const char* setting);

// A line for each, indented. `input` stands for the path at which the program had its input.
std::string quoted_messages(std::string messages, std::string_view input);

}  // namespace cudatap::tools
