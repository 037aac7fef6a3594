// `cudatap diff`
#pragma once

namespace cudatap {

struct DiffArguments {};

// Returns the exit code.
int diff_command(const DiffArguments& arguments);

}  // namespace cudatap
