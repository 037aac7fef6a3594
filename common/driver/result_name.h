// The names of the driver's result codes, for machines that have no driver to ask.
#pragma once

#include <string>

namespace cudatap {

// "CUDA_ERROR_INVALID_VALUE" for 1; "CUDA error N" for a code newer than this build.
std::string result_name(int code);

}  // namespace cudatap
