// Finds where fat binaries lie in an object file, archive, executable or shared library.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/file.h"

namespace cudatap {

struct FatbinSection {
  std::string member;  // Of an archive, or empty
  Bytes bytes;
};

// `content` is the whole of `file`, and the result views it. Empty if there are no such sections,
// or the table of sections is lost.
std::vector<FatbinSection> fatbin_sections(const File& file, Bytes content);

// The offset in `file` of the wrapper that points to the fat binary at offset `container`. Host
// DWARF tells by the wrapper which source file a kernel is from. Empty for an object file.
std::optional<uint64_t> wrapper_of(const File& file, Bytes content, uint64_t container);

}  // namespace cudatap
