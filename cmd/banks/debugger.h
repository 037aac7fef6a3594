// The cuda-gdb commands that print a place in a bank. They name only built-in types, since a
// release build tells the debugger no others.
#pragma once

#include "cmd/banks/explanation.h"

namespace cudatap::banks {

// In hexadecimal.
std::string print_bits(const Entry& place);

// As scalars of this kind and size, as many as fill the place. Kinds that cuda-gdb lacks print as
// bits.
std::string print_as(const Entry& place, run::TypeKind kind, uint32_t size);

// An array, or a struct whose members are all alike, prints as its scalars.
std::string print_as(const Entry& place, const run::Type& type);

}  // namespace cudatap::banks
