// Finds the file that an address of this process was loaded from.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/base/file.h"

namespace cudatap {

struct MappedFile {
  std::string path;
  // Of the address, in the file.
  uint64_t offset = 0;
  FileVersion version;
};

// The path of a file in /proc/self, which still has its content after the main thread has exited.
std::string own_proc_file(const char* name);
// The text of /proc/self/maps, or none.
std::string own_maps();

// Empty for the heap, and for a file that has been removed or replaced. Unlike dladdr, it takes no
// lock of the loader, and gives a path that holds after the program has changed its directory.
std::optional<MappedFile> file_mapped_at(const void* address);

}  // namespace cudatap
