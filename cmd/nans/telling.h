// The words of a finding about a NaN.
#pragma once

#include "cmd/findings/finding.h"
#include "cmd/nans/spread.h"

namespace cudatap::nans {

// It lacks the calls that could have written an input.
findings::Finding finding_of(const findings::Subject& subject, const Beginning& beginning);

}  // namespace cudatap::nans
