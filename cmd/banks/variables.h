// The parameters in bank 0 and the `__constant__` variables in bank 3.
#pragma once

#include "cmd/banks/occupant.h"

namespace cudatap::banks {

// The occupants refer to `subject`.
void add_variables(const Subject& subject, Occupants& occupants);

}  // namespace cudatap::banks
