// Tells the user what a recording has come to.
#pragma once

#include <string>

#include "cmd/records/records.h"

namespace cudatap {

void report_outcome(const run::End& end, const std::string& output);

}  // namespace cudatap
