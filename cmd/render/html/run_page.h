// The page of one run.
#pragma once

#include "cmd/check/check.h"
#include "cmd/render/html/shown_run.h"

namespace cudatap::render::html {

// It opens at launch `first`, or else at the first finding.
std::string run_page(ShownRun shown, const check::Result& result, std::optional<uint64_t> first);

}  // namespace cudatap::render::html
