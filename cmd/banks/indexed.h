// What an operand can read whose offset or bank is in a register.
#pragma once

#include "cmd/banks/occupant.h"

namespace cudatap::banks {

// Fills in the entries and the target.
void explain_indexed(const Occupants& occupants, Explanation& explanation);

}  // namespace cudatap::banks
