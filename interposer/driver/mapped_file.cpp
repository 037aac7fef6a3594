#include "interposer/driver/mapped_file.h"

#include <unistd.h>

#include <cinttypes>
#include <cstdio>

#include "common/base/error.h"

namespace cudatap {
namespace {

std::optional<MappedFile> find_in(std::string_view maps, uint64_t address) {
  while (!maps.empty()) {
    const std::string line(maps.substr(0, maps.find('\n')));
    maps.remove_prefix(std::min(maps.size(), line.size() + 1));
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t offset = 0;
    if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64, &start, &end, &offset) !=
            3 ||
        address < start || address >= end) {
      continue;
    }
    // The kernel appends " (deleted)" to a path that is gone, so that one has no version.
    const std::string path = line.substr(std::min(line.find('/'), line.size()));
    const std::optional<FileVersion> version = version_of(path);
    if (!version) return std::nullopt;
    return MappedFile{path, offset + (address - start), *version};
  }
  return std::nullopt;
}

}  // namespace

std::string own_proc_file(const char* name) {
  const bool has_main_thread = access("/proc/self/exe", F_OK) == 0;
  return std::string(has_main_thread ? "/proc/self/" : "/proc/thread-self/") + name;
}

std::string own_maps() {
  try {
    return read_file(own_proc_file("maps"));
  } catch (const SystemError&) {
    // No /proc, or no descriptor to spare. The launches are still worth recording.
    return "";
  }
}

std::optional<MappedFile> file_mapped_at(const void* address) {
  if (address == nullptr) return std::nullopt;
  return find_in(own_maps(), reinterpret_cast<uintptr_t>(address));
}

}  // namespace cudatap
