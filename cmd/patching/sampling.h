// The subroutine that keeps a site from logging more than a few records in a launch.
//
// Each site and launch has a slot in device memory with the lowest thread that has matched there.
// A thread logs only if it lowers that, so the lowest always does, and sites that the same threads
// match agree on it. Where a later launch has taken the slot, the cost is more records, never
// fewer.
#pragma once

#include "cmd/machine_code/assembler.h"

namespace cudatap::patching {

// It takes the site's number in the block's kArgument, and narrows kMatches.
void write_sampling(machine::Assembler& code, machine::Register block, uint32_t extra_parameter);

}  // namespace cudatap::patching
