// The walk back as text: the stores, the way through other threads, and where the builds part.
#pragma once

#include "cmd/bisect/report.h"
#include "cmd/render/page.h"

namespace cudatap::render {

// The report must have followed an element.
void add_story(const bisect::Report& report, Page& page);

}  // namespace cudatap::render
