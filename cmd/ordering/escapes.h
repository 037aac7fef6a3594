// The rule for a launch that ran at once, while its thread was capturing a graph.
#pragma once

#include "cmd/findings/finding.h"

namespace cudatap::ordering {

void find_escapes(const findings::Subject& subject, findings::Findings& found);

}  // namespace cudatap::ordering
