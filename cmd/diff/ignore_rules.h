// The rules of ignore files. docs/baselines.md gives their form.
#pragma once

#include <string>
#include <vector>

namespace cudatap::diff {

class IgnoreRules {
 public:
  // Reads the files. A fault in one throws Error.
  explicit IgnoreRules(const std::vector<std::string>& paths);
};

}  // namespace cudatap::diff
