// `cudatap doctor`: tries each thing that a feature depends on.
//
// This process never opens the driver, so it outlasts one that hangs or crashes.
#pragma once

#include <chrono>
#include <functional>

#include "cmd/doctor/report.h"

namespace cudatap::doctor {

// `limit` is for each child; 0 is none. `on_check` gets each as soon as it is done. Throws
// Interrupted at a signal.
Report examine(std::chrono::nanoseconds limit, const std::function<void(const Check&)>& on_check);

}  // namespace cudatap::doctor
