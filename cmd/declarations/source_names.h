// Recovers the names of a kernel's parameters from its source file, where nvcc has dropped them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cmd/records/type.h"

namespace cudatap::declarations {

// The names in the parameter list of the definition of `function` (unqualified, no template
// arguments) that stands at or just around `line` (from 1) of `source`. An unnamed parameter gives
// "", and a pack gives "args#0", "args#1" and so on. `types` has what is known of each parameter
// (entries may be null). Empty unless it is certain: the count must agree, and no spelled type may
// contradict a known one.
std::optional<std::vector<std::string>> parameter_names(std::string_view source, uint32_t line,
                                                        std::string_view function,
                                                        std::span<const run::TypeRef> types);

}  // namespace cudatap::declarations
