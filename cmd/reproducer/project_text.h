// The project's text files. What comes from the run reaches them only as a number, as an escaped
// string literal, or as an indented block of the README.
#pragma once

#include "cmd/reproducer/memory_files.h"
#include "cmd/reproducer/reproducer.h"

namespace cudatap::reproducer {

std::string main_source(const replay::Plan& plan, const MemoryFiles& memory,
                        const Background& background);
std::string_view cmake_source();
std::string readme_text(const replay::Plan& plan, const MemoryFiles& memory,
                        const Background& background);

}  // namespace cudatap::reproducer
