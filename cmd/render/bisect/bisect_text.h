// A hunt as text: the launch, the element, the line, and the commands that repeat each step.
#pragma once

#include "cmd/bisect/report.h"

namespace cudatap::render {

std::string bisect_text(const bisect::Report& report, bool colour);

}  // namespace cudatap::render
