// The `--json` renderings. Scripts rely on their fields: docs/show.md and docs/diff.md list them.
#pragma once

#include <string>

#include "cmd/jobs/job_comparison.h"
#include "cmd/types/typed_run.h"

namespace cudatap::render {

// One line, with its line break.
std::string launch_json(const types::TypedRun& typed, const run_file::Launch& launch);

std::string comparison_json(const diff::Comparison& comparison);
std::string job_json(const jobs::JobComparison& job);

}  // namespace cudatap::render
