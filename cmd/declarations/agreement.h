// Whether a type in source code can be the one that a binary has.
#pragma once

#include "cmd/records/type.h"

namespace cudatap::declarations {

// Whether they differ in size, in how some bits are read, or in the library type that they point
// to. An opaque type agrees with any of its size, and the names of members do not count.
bool contradicts(const run::Type& written, const run::Type& known);

}  // namespace cudatap::declarations
