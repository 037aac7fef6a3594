// An executable, library or separate debug file, mapped. Failures throw Error.
#pragma once

#include <gelf.h>

#include "cmd/debug_info/die.h"
#include "common/base/file.h"

namespace cudatap::debug_info {

struct HostSection {
  std::string name;
  uint64_t offset = 0;
  uint64_t address = 0;
  uint64_t size = 0;
};

class HostElf {
 public:
  // Reads the table of sections, and nothing else.
  explicit HostElf(const std::string& path);

  const std::string& path() const { return file_.path(); }
  // Of the file that is open, whatever has become of its path.
  std::optional<FileVersion> version() const {
    return version_of("/proc/self/fd/" + std::to_string(file_.fd()));
  }
  Elf* handle() const { return elf_.get(); }
  // Those with bytes in the file.
  const std::vector<HostSection>& sections() const { return sections_; }
  bool has_dwarf() const;

  // The file that .gnu_debuglink or the build ID names, as gdb finds it. Empty if there is none.
  // Throws if there is one, but it is damaged or from another build.
  std::optional<HostElf> debug_file(const std::string& debug_folder) const;

 private:
  Bytes build_id() const;
  bool belongs_to(const HostElf& program, std::optional<uint32_t> checksum) const;

  // libdw finds .dwo and dwz files by way of the descriptor.
  File file_;
  ElfHandle elf_;
  std::vector<HostSection> sections_;
};

}  // namespace cudatap::debug_info
