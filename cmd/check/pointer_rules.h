// The findings of pointers, among a launch's arguments and constants, to memory that its kernel
// cannot use. docs/check.md gives the reasoning.
#pragma once

#include "cmd/faults/rules.h"

namespace cudatap::check {

void find_bad_pointers(const findings::Subject& subject, const faults::Endings& endings,
                       findings::Findings& found);

}  // namespace cudatap::check
