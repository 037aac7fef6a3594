// One spelling for the names that GCC, Clang, nvcc and the demangler each write in their own way.
#pragma once

#include <string>
#include <string_view>

namespace cudatap::debug_info {

// "Pair<const unsigned long*, short[3]>" from "Pair<long unsigned int const *,short int [3]>".
// A mangled name is demangled, and nvcc's file identifiers and wrappers of lambdas are left out.
std::string respelled(std::string_view name);

// "ns::scale" from "ns::scale<float>".
std::string_view without_template_arguments(std::string_view name);

// "scale<ns::Real>" from "ns::scale<ns::Real>".
std::string_view unqualified(std::string_view name);

// Whether this is the struct that stands for an extended lambda in nvcc's host code.
bool is_lambda_wrapper(std::string_view name);

}  // namespace cudatap::debug_info
