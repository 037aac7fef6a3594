// Reads a source file, if it is still what was compiled.
#pragma once

#include <optional>
#include <string>

#include "cmd/debug_info/findings.h"

namespace cudatap::debug_info {

struct SourceText {
  // Empty unless it is a regular file that is readable, unchanged and of a source file's size.
  std::optional<std::string> text;
  bool has_changed = false;
};

// Where `place` has no time stamp, the source must not be newer than the file at `binary_path`.
SourceText read_source(const SourcePlace& place, const std::string& binary_path);

}  // namespace cudatap::debug_info
