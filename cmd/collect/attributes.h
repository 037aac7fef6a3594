// Decodes a launch attribute. Its value is a union, so bytes outside the member in use are stale,
// and some members hold handles; neither may reach the run file.
#pragma once

#include <optional>

#include "cmd/records/records.h"
#include "common/format/segment.h"

namespace cudatap {

// Empty for CU_LAUNCH_ATTRIBUTE_IGNORE.
std::optional<run::Attribute> decode_attribute(const segment::Attribute& raw);

}  // namespace cudatap
