// `cudatap replay --export`
#pragma once

#include "cmd/replay/planning.h"

namespace cudatap {

// It needs no GPU: the project is for one like the recording's.
void export_launch(const replay::Subject& subject, const replay::Changes& changes,
                   const std::string& folder);

}  // namespace cudatap
