// A comparison of ranks as text: the verdict, a line for each rank that is not the same, and the
// first of those in full.
#pragma once

#include <string>

#include "cmd/jobs/job_comparison.h"
#include "cmd/render/page.h"

namespace cudatap::render {

// "rank 1", or "rank 0 against rank 1".
std::string ranks_in_words(const jobs::RankComparison& rank);

// All that comes before the comparison in full, which is the first with the job's verdict.
void add_job_overview(const jobs::JobComparison& job, Page& page);

std::string job_text(const jobs::JobComparison& job, bool colour);

}  // namespace cudatap::render
