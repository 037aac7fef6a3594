// What the compiler and the loader put in the banks: literals, tables, address slots and handles.
#pragma once

#include "cmd/banks/occupant.h"

namespace cudatap::banks {

// The occupants refer to the subject's layout.
void add_regions(const Subject& subject, Occupants& occupants);

}  // namespace cudatap::banks
