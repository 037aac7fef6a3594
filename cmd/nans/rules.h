// The findings of `run --nan`.
#pragma once

#include "cmd/findings/finding.h"

namespace cudatap::nans {

void find(const findings::Subject& subject, findings::Findings& found);

}  // namespace cudatap::nans
