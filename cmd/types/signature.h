// What a kernel's mangled name tells: its name as C++ spells it, and its parameters' types.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cmd/records/records.h"
#include "cmd/types/type.h"

namespace cudatap::types {

// The name by which a kernel or variable is shown, and matched between runs. It is the same in
// every build of a source, so the static symbols of two files may share one.
std::string readable_name(const std::string& mangled);

// "ns::scale<float>" from "void ns::scale<float>(float*, int)".
std::string_view function_name(std::string_view readable);

// One type for each parameter. All are unknown unless the name agrees with the layout in the number
// of parameters and in each size that it implies.
std::vector<Type> parameter_types(std::string_view readable,
                                  std::span<const run::Parameter> layout);

}  // namespace cudatap::types
