// Which findings the rules of an ignore file name.
#pragma once

#include "cmd/diff/ignore_rules.h"
#include "cmd/findings/finding.h"

namespace cudatap::check {

// Removes those from `all`. Returns for each rule how many it was the first to name.
std::vector<uint64_t> suppress(const types::TypedRun& typed, const diff::IgnoreRules& rules,
                               std::vector<findings::Finding>& all);

}  // namespace cudatap::check
