// The findings that follow from the order of calls.
#pragma once

#include "cmd/findings/finding.h"

namespace cudatap::ordering {

void find(const findings::Subject& subject, findings::Findings& found);

}  // namespace cudatap::ordering
