// What a kernel's mangled name tells: its name as C++ spells it, and its parameters' types.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cmd/records/records.h"
#include "cmd/records/type.h"

namespace cudatap::declarations {

// The name by which a kernel or variable is shown, and matched between runs. It is the same in
// every build of a source, so the static symbols of two files may share one.
std::string readable_name(const std::string& mangled);

// "ns::scale<float>" from "void ns::scale<float>(float*, int)".
std::string_view function_name(std::string_view readable);

// One for each parameter: a library type, or an opaque one with the name and the parameter's size.
// All are null unless the name agrees with the layout in number and in each size that it implies.
std::vector<run::TypeRef> parameter_types(std::string_view readable,
                                          std::span<const run::Parameter> layout);

}  // namespace cudatap::declarations
