// The findings of launch calls that went wrong on the host: the driver rejected them, could not
// read their arguments, or never returned from them.
#pragma once

#include "cmd/findings/finding.h"

namespace cudatap::check {

// Call it after the other rules, whose findings may already explain a launch's result.
void find_failed_calls(const findings::Subject& subject, findings::Findings& found);

}  // namespace cudatap::check
