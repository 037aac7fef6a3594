// Tells the user what a baseline has learned, and what that leaves it blind to.
#pragma once

#include "cmd/diff/learner.h"
#include "cmd/types/typed_run.h"

namespace cudatap {

void report_lessons(const types::TypedRun& typed, const run_file::Baseline& baseline,
                    const diff::Lessons& lessons, const std::string& name);

}  // namespace cudatap
