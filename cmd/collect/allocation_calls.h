// Follows a process's allocations straight from its calls, for those who cannot wait for the
// collector.
#pragma once

#include "cmd/collect/allocations.h"
#include "cmd/collect/series_reader.h"

namespace cudatap {

// Returns whether the record is of one. A call that has not returned has freed nothing yet. Damage
// throws Error.
bool follow_allocations(SegmentRecord& record, Allocations& allocations);

}  // namespace cudatap
