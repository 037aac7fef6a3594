// A comparison as JSON. Scripts rely on its fields: docs/diff.md lists them.
#pragma once

#include <string>

#include "cmd/jobs/job_comparison.h"

namespace cudatap::render {

std::string comparison_json(const diff::Comparison& comparison);
std::string job_json(const jobs::JobComparison& job);

}  // namespace cudatap::render
