// The page of a comparison.
#pragma once

#include <optional>

#include "cmd/diff/options.h"
#include "cmd/jobs/job_comparison.h"
#include "cmd/render/ci_reports.h"
#include "cmd/types/typed_run.h"

namespace cudatap::render::html {

struct DiffSide {
  const types::TypedRun& typed;
  // Set on both sides or on neither.
  std::optional<std::string> rank;
  bool has_sass = true;
};

// Both runs side by side. It compares them again, for the result of each launch. Of a `job`, they
// are the ranks that its text has in full.
std::string diff_page(const Outcome& outcome, const DiffSide& a, const DiffSide& b,
                      diff::Options options, const jobs::JobComparison* job = nullptr);

// Only the outcome's text, where there are no two runs to show.
std::string outcome_page(const Outcome& outcome);

}  // namespace cudatap::render::html
