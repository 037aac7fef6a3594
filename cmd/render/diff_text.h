// A comparison as text: the verdict or the first divergence, the rest grouped, then the totals.
#pragma once

#include "cmd/diff/comparison.h"
#include "cmd/render/page.h"
#include "cmd/types/typed_run.h"

namespace cudatap::render {

void add_comparison(const diff::Comparison& comparison, const types::TypedRun& a,
                    const types::TypedRun& b, Page& page);

}  // namespace cudatap::render
