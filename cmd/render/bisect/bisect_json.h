// A hunt as one JSON object. Scripts rely on its fields: docs/bisect.md lists them.
#pragma once

#include "cmd/bisect/report.h"

namespace cudatap::render {

std::string bisect_json(const bisect::Report& report);

}  // namespace cudatap::render
