// What to tell of probes that found no site, or gave no record.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "cmd/probe_plan/plan.h"
#include "cmd/probing/summary.h"

namespace cudatap::probing {

// A kernel's name for a message: without its parameters, and cut if it is long.
std::string brief_name(const std::string& mangled);

// "--at op:STG has no site in scale: PROBLEM"
std::string without_site(const probe_plan::Probe& probe, const std::string& mangled,
                         const std::string& problem);

// One for each --kernel that matched no launch, and for each probe with no site in any kernel.
// `passed_over` has the mangled names of the other kernels that are known to have been launched.
// With `are_launches_filtered`, one that matches may have been launched without a trace.
std::vector<std::string> idle_probes(std::span<const probe_plan::Probe> probes,
                                     std::span<const KernelOutcome> kernels,
                                     const std::set<std::string>& passed_over,
                                     bool are_launches_filtered);

// One for each probe with no record, if unreadable memory would look the same.
std::vector<std::string> silent_probes(std::span<const probe_plan::Probe> probes,
                                       std::span<const KernelOutcome> kernels,
                                       const std::vector<bool>& has_record);

}  // namespace cudatap::probing
