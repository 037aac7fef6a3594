// The rule for a constant that is read and never written, while another of its name was.
#pragma once

#include "cmd/findings/finding.h"
#include "cmd/ordering/constants.h"

namespace cudatap::ordering {

void find_namesakes(const findings::Subject& subject, const Constants& constants,
                    findings::Findings& found);

}  // namespace cudatap::ordering
