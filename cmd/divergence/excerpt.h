// Turns what was found in the graphs into plain values, with the instructions that show it.
#pragma once

#include "cmd/divergence/lead.h"

namespace cudatap::divergence {

ShownStep shown_step(const traces::Code& code, const traces::Trace& trace,
                     const traces::Step& step);

Parting parting_of(const Matching& matching, const Lead& lead);

}  // namespace cudatap::divergence
