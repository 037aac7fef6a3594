// Opens a file of RUN.d, which may have come from anywhere.
#pragma once

#include <optional>
#include <string>

#include "common/base/file.h"

namespace cudatap::input {

// Empty if it is missing. Throws Error, naming it, for a symbolic link, which could lead out of the
// folder, for all else that is not a regular file, and for a Git LFS pointer.
std::optional<File> open_kept(const std::string& path);

// For reading.
Mapping map_whole(const File& file);

}  // namespace cudatap::input
