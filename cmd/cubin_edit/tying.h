// What it takes for a second copy of a module to stand in for the first.
#pragma once

#include <map>
#include <string>

#include "cmd/cubin_edit/draft.h"
#include "common/cubin/reach.h"

namespace cudatap::cubin_edit {

using Addresses = std::map<std::string, uint64_t>;

// Throws Error where the kernel would not do from a copy what it does from the original.
void check_copy_can_stand_in(const Cubin& cubin, const Reach& reach);
// The same for a variable that it uses, and that `addresses` lacks.
void check_addresses(const Cubin& cubin, const Reach& reach, const Addresses& addresses);

// The code sections of `reach` that must stay as they are, each with the reason.
std::map<uint32_t, std::string> code_to_leave_alone(const Cubin& cubin, const Reach& reach);

// Writes the addresses where the loader would have written those of the copy's own variables.
void tie_to_original(Draft& draft, const Cubin& cubin, const Addresses& addresses);
// Shrinks the variables that nothing refers to any more.
void shrink_unused_variables(Draft& draft, const Cubin& cubin);
// Adds a section that tells where the variables are, since the driver will tell of unused ones.
void note_ties(Draft& draft, const Addresses& addresses);
// What that section says. Mostly empty.
Addresses noted_ties(Bytes cubin);

// Whether a relocation in code section `section` gives an address to return to there.
bool is_return_address(const CubinElf& elf, uint32_t section, const Relocation& relocation);

}  // namespace cudatap::cubin_edit
