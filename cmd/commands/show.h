// `cudatap show`
#pragma once

namespace cudatap {

struct ShowArguments {};

// Returns the exit code.
int show_command(const ShowArguments& arguments);

}  // namespace cudatap
