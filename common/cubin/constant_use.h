// Decides whether a kernel can read __constant__ data. docs/cubins.md gives the reasoning.
#pragma once

#include "common/cubin/reach.h"

namespace cudatap {

// A wrong "false" hides a changed constant and a wrong "true" costs a copy, so doubt gives true.
bool may_read_constants(const Cubin& cubin, const Reach& reach);

// Whether it can do so other than by an operand in bank 3. Doubt gives true.
bool may_take_address_of_constants(const Cubin& cubin, const Reach& reach);

}  // namespace cudatap
