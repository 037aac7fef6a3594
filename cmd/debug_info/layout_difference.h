// Compares what two sources say of one type.
#pragma once

#include <string>

#include "cmd/records/type.h"

namespace cudatap::debug_info {

// Whether any bytes print the same as both types: run::same_layout, and the same enumerators.
bool read_alike(const run::Type& a, const run::Type& b);

// The first member on which host and device disagree, as in "cfg.dt is at byte 4 on the host and at
// byte 8 on the device", where `path` is "cfg". Empty if there is none. What only one of the two
// compilers describes, or what they just name differently, is no difference.
std::string first_difference(const run::Type& host, const run::Type& device,
                             const std::string& path);

}  // namespace cudatap::debug_info
