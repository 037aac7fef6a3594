// Describes the warp that faulted: its instruction, and the address that each of its threads used.
#pragma once

#include "cmd/post_mortem/grid_code.h"

namespace cudatap::post_mortem {

bool has_faulted(const core_dump::Warp& warp);

run::FaultedWarp describe_fault(const core_dump::Dump& dump, const core_dump::Grid& grid,
                                const core_dump::Warp& warp, const GridCode& code);

// Of a warp that had exited when its fault was noticed. `code` is null where no kernel has the
// place.
run::FaultedWarp describe_exited(const core_dump::Exception& exception, const GridCode* code);

}  // namespace cudatap::post_mortem
