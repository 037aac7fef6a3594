// Mangled names: what is left of them from build to build, and how C++ spells them.
#pragma once

#include <string>
#include <string_view>

namespace cudatap {

// Leaves out the file identifiers that nvcc puts in names with internal linkage. They change with
// the file's path, with its first definition, and in some files with every compilation. What
// remains of a mangled name is a mangled name.
std::string without_file_id(std::string_view name);

// The name as its source spells it, so without file identifiers. It stays mangled if it is
// malformed, longer than 64 KiB, would grow beyond 4 MiB, or would take the demangler too long. A
// long name does not need more of the caller's stack than a short one.
std::string demangle(const std::string& name);

}  // namespace cudatap
