// Why a run has no launches.
#pragma once

#include <string>

#include "common/format/control.h"

namespace cudatap {

// `program` is the command's first word.
std::string why_nothing_was_recorded(const Control& control, const std::string& program);

}  // namespace cudatap
