// Values for bytes that have no type: the bits, and a labelled reading of them.
#pragma once

#include "cmd/banks/occupant.h"

namespace cudatap::banks {

// Whether the instruction tells more of the bytes than their content does.
bool tells_reading(const Access& access);

// Fills in the value and the command of an entry that has its bytes, which are at most 8.
// "0x3e800000 (as float 0.25)". With ReadAs::unknown, the reading is the most plausible one.
void add_reading(Entry& entry, ReadAs as);

}  // namespace cudatap::banks
