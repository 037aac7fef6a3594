// The man page and the shells' completions.
#pragma once

#include <string>

#include "cmd/manuals/outline.h"

namespace cudatap::manuals {

std::string man_page(const Outline& outline);
std::string bash_completion(const Outline& outline);
std::string zsh_completion(const Outline& outline);

// Each goes to its usual place under `share`, an installation's folder of that name.
void write_all(const Outline& outline, const std::string& share);

}  // namespace cudatap::manuals
