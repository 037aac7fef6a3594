// Asks the driver for the limits that a rejected launch was held against. No other launch pays.
#pragma once

#include "interposer/capture/launch.h"

namespace cudatap {

// `number` is the launch's, or segment::Limits::kCaptured. It records nothing for a result that no
// limit explains, or for a kernel that --kernel leaves out.
[[gnu::cold]] void record_limits(Recorder& recorder, const LaunchRequest& request, uint64_t number,
                                 CUresult result);

}  // namespace cudatap
