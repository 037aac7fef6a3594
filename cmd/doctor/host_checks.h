// What a recording needs of the installation and of Linux.
#pragma once

#include "cmd/doctor/report.h"
#include "cmd/doctor/trials.h"

namespace cudatap::doctor {

Check check_library(Trials& trials);
Check check_shared_memory(Trials& trials);
// It changes the setting for all later children, as `run` does.
Check check_address_randomisation();
Check check_python_stacks();

}  // namespace cudatap::doctor
