#include "cmd/other_code/namesake.h"

#include <algorithm>
#include <set>

#include "cmd/declarations/mangled.h"
#include "common/base/mangled_name.h"

namespace cudatap::other_code {

std::vector<std::string> namesakes(const std::string& name,
                                   const std::vector<std::string>& candidates) {
  if (std::ranges::find(candidates, name) != candidates.end()) return {name};
  const auto alike = [&](const auto& form) {
    const std::string wanted = form(name);
    std::set<std::string> found;
    for (const std::string& candidate : candidates) {
      if (form(candidate) == wanted) found.insert(candidate);
    }
    return std::vector(found.begin(), found.end());
  };
  const std::vector<std::string> found = alike(without_file_id);
  return found.empty() ? alike(declarations::readable_name) : found;
}

std::optional<std::string> namesake(const std::string& name,
                                    const std::vector<std::string>& candidates) {
  const std::vector<std::string> found = namesakes(name, candidates);
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

}  // namespace cudatap::other_code
