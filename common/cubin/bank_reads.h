// Finds the bytes of its parameters and of its module's constants that a kernel can read.
// docs/noise.md gives the reasoning.
#pragma once

#include "common/cubin/reach.h"
#include "common/format/bank_reads.h"

namespace cudatap {

// A wrong "never" hides a changed argument, so doubt counts as a read. These are empty where any
// byte may be read in any way. Damaged input throws Error.
std::optional<BankReads> parameter_reads(const Cubin& cubin, const Reach& reach, uint32_t base,
                                         uint32_t size);
std::optional<BankReads> constant_reads(const Cubin& cubin, const Reach& reach);

}  // namespace cudatap
