// Bounds the time of libiberty's demangler, which can double with every few characters of a name.
// Its output does not always grow with that time, and nothing else can stop it.
#pragma once

#include <string>

namespace cudatap {

// `options` are the demangler's. It takes no more stack than demangling does.
bool demangles_quickly(const std::string& name, int options);

}  // namespace cudatap
