// What `check` found in one run, as text.
#pragma once

#include "cmd/check/check.h"
#include "cmd/render/page.h"
#include "cmd/render/short_names.h"

namespace cudatap::render {

// "1 certain finding and 2 suspicions in 436 launches"
std::string verdict_in_words(const run_file::Run& run, const check::Result& result);
Ink verdict_ink(check::Verdict verdict);

// "launch 41 of 1,203, advect<float>, called from solver.cu:88". Empty if nothing is known.
std::string place_in_words(const types::TypedRun& typed, const ShortNames& names,
                           const findings::Finding& finding);

// That of its launch, or else its own.
run::Id site_of(const run_file::Run& run, std::optional<uint64_t> launch, run::Id own);

void add_finding(const types::TypedRun& typed, const ShortNames& names,
                 const findings::Finding& finding, Page& page);

// All that follows the verdict.
void add_findings(const types::TypedRun& typed, const ShortNames& names,
                  const check::Result& result, Page& page);

// Of that, only what was not checked.
void add_unchecked(const check::Result& result, Page& page);

}  // namespace cudatap::render
