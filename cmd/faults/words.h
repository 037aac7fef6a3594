// The parts of a sentence that the findings of faults and of hangs share.
#pragma once

#include "cmd/faults/unfinished.h"
#include "cmd/findings/finding.h"

namespace cudatap::faults {

// "3,0,0"
std::string index_text(const run::Dimensions& index);
std::vector<int64_t> index_data(const run::Dimensions& index);

// "blur.cu:12  0x0190  STG.E desc[UR4][R6.64], R9"
std::string place_text(const run::CodePlace& place);
std::optional<findings::SourceLine> line_of(const run::CodePlace& place);

// "4, 7, 9 and 12 more"
std::string numbers_text(const Launches& launches);

// It names one only if there is no other.
void name_launch(const Launches& candidates, findings::Finding& finding);
// The same where even a single one is in doubt. There must be one.
void name_candidates(const Launches& candidates, findings::Finding& finding);

// How to open the dump, and what it lacks.
void add_dump_evidence(const run_file::Run& run, const run::CoreDump& dump,
                       findings::Finding& finding);

}  // namespace cudatap::faults
