// What makes two launches' mistakes the same one.
#pragma once

#include <string_view>
#include <tuple>

#include "cmd/findings/repeats.h"

namespace cudatap::check {

// The kernel's name, the call site, and what else tells one mistake from another. The texts must
// outlive this.
using Repeats =
    findings::Repeats<std::tuple<std::string_view, run::Id, std::string_view, uint64_t>>;

}  // namespace cudatap::check
