// Decodes what the records of launches and of graphs' kernel nodes share. Damage throws Error.
#pragma once

#include "cmd/collect/process_in_progress.h"
#include "cmd/collect/series_reader.h"
#include "cmd/records/graph.h"

namespace cudatap {

run::Result result_of(const SegmentRecord& record);

// All but the number, the result, the constants and the site. `record` has been read up to the
// attributes.
run::Launch decode_launch_fields(ProcessInProgress& process, const segment::Launch& raw,
                                 SegmentRecord& record);

// Empty while the copy may still arrive, unless that is the `last_chance`.
std::optional<run::Snapshot> decode_snapshot(ProcessInProgress& process,
                                             const segment::BankSnapshot& raw, bool last_chance);

}  // namespace cudatap
