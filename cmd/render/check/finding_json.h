// A finding as JSON. Scripts rely on the fields: docs/check.md lists them.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cmd/check/check.h"

namespace cudatap::render {

nlohmann::ordered_json finding_json(const types::TypedRun& typed, const findings::Finding& finding);

}  // namespace cudatap::render
