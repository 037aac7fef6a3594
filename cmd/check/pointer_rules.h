// The findings of pointers, among a launch's arguments and constants, to memory that its kernel
// cannot use. docs/check.md gives the reasoning.
#pragma once

#include <span>

#include "cmd/findings/finding.h"

namespace cudatap::check {

// `faulted` has the numbers of the launches that are known to have. `has_fault` tells whether the
// run has a fault at all.
void find_bad_pointers(const findings::Subject& subject, std::span<const uint64_t> faulted,
                       bool has_fault, findings::Findings& found);

}  // namespace cudatap::check
