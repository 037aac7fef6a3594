// The names by which a structure's members are reached, through its bases and anonymous members.
#pragma once

#include <string>
#include <vector>

#include "cmd/types/field.h"

namespace cudatap::types {

// Each member as a field whose path is ".name", with `at` from the structure's start. Bases and
// anonymous members give their own. A base's member that C++ would not find by its name alone has
// ".Base::name", with the bases on the way to that one too if it takes them.
std::vector<Field> named_members(const Type& aggregate);

}  // namespace cudatap::types
