#include "cmd/diff/ignore_rules.h"

namespace cudatap::diff {

IgnoreRules::IgnoreRules(const std::vector<std::string>& /*paths*/) {}

}  // namespace cudatap::diff
