// Finds the thread whose address was bad, and holds that against the launch's arguments.
#pragma once

#include <functional>

#include "cmd/findings/finding.h"
#include "cmd/records/faults.h"

namespace cudatap::faults {

// Adds the summary, the argument and the next step where it finds such a thread, and returns it.
// `launch` is null where it is not in the run.
const run::FaultedThread* explain_access(const types::TypedRun& typed,
                                         const run_file::Launch* launch,
                                         const run::FaultedWarp& warp, findings::Finding& finding);

// Tells whether a thread of the warp has an address that must fault.
std::function<bool(const run::FaultedThread&)> bad_address_test(const types::TypedRun& typed,
                                                                const run_file::Launch& launch,
                                                                const run::FaultedWarp& warp);

}  // namespace cudatap::faults
