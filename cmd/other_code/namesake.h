// Finds a kernel or a variable of one build among those of another.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cudatap::other_code {

// The candidates that are most like `name`, each once: equal to it, else equal but for the file
// identifiers in names with internal linkage, else spelled alike in the source. All are mangled.
std::vector<std::string> namesakes(const std::string& name,
                                   const std::vector<std::string>& candidates);

// Empty if there is none, or more than one.
std::optional<std::string> namesake(const std::string& name,
                                    const std::vector<std::string>& candidates);

}  // namespace cudatap::other_code
