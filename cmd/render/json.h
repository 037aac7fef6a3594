// The `--json` renderings. Scripts rely on their fields: docs/show.md and docs/diff.md list them.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "cmd/jobs/job_comparison.h"
#include "cmd/types/typed_run.h"

namespace cudatap::render {

// One line, with its line break.
std::string launch_json(const types::TypedRun& typed, const run_file::Launch& launch);
// Only its `arguments` and `constants`.
void add_values_json(const types::TypedRun& typed, const run_file::Launch& launch,
                     nlohmann::ordered_json& json);

std::string comparison_json(const diff::Comparison& comparison);
std::string job_json(const jobs::JobComparison& job);

}  // namespace cudatap::render
