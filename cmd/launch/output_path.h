// The name of the run file.
#pragma once

#include <string>

namespace cudatap {

std::string host_name();

// Replaces %h with the host's name, %p with cudatap's pid, %r with its rank in a job and %% with %.
std::string expand_output_name(const std::string& pattern);

// The file that writing to `name` will replace, after symbolic links. Throws Error where it must
// not be replaced.
std::string replaceable_output(const std::string& name);

}  // namespace cudatap
