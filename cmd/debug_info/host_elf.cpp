#include "cmd/debug_info/host_elf.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <zlib.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "common/base/error.h"
#include "common/base/hex.h"

namespace cudatap::debug_info {
namespace {

// With a slash at its end, and no symbolic link in it.
std::string folder_of(const std::string& path) {
  char resolved[PATH_MAX];
  const std::string real = realpath(path.c_str(), resolved) != nullptr ? resolved : path;
  return real.substr(0, real.rfind('/') + 1);
}

}  // namespace

// Opening a FIFO would wait without O_NONBLOCK.
HostElf::HostElf(const std::string& path) : file_(path, O_RDONLY | O_NONBLOCK) {
  start_libelf();
  elf_.reset(elf_begin(file_.fd(), ELF_C_READ_MMAP, nullptr));
  GElf_Ehdr header;
  if (!elf_ || gelf_getehdr(elf_.get(), &header) == nullptr) damaged("it has no ELF header");
  if (header.e_shoff == 0) return;
  size_t count = 0;
  size_t names = 0;
  // libelf takes a table beyond the end of the file for an empty one.
  if (elf_getshdrnum(elf_.get(), &count) != 0 || count == 0 ||
      elf_getshdrstrndx(elf_.get(), &names) != 0) {
    damaged("it is too short for its sections");
  }
  for (Elf_Scn* next = nullptr; (next = elf_nextscn(elf_.get(), next)) != nullptr;) {
    GElf_Shdr section;
    if (gelf_getshdr(next, &section) == nullptr) damaged(elf_errmsg(-1));
    const char* name = elf_strptr(elf_.get(), names, section.sh_name);
    if (name == nullptr) damaged("a section has no name");
    if (section.sh_type == SHT_NOBITS) continue;
    sections_.push_back({name, section.sh_offset, section.sh_addr, section.sh_size});
  }
}

bool HostElf::has_dwarf() const {
  return std::ranges::any_of(sections_, [](const HostSection& section) {
    return section.name == ".debug_info" || section.name == ".zdebug_info";
  });
}

Bytes HostElf::build_id() const {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_.get(), &id);
  return size > 0 ? Bytes(static_cast<const std::byte*>(id), size) : Bytes();
}

bool HostElf::belongs_to(const HostElf& program, std::optional<uint32_t> checksum) const {
  // The checksum takes reading the whole file.
  if (!build_id().empty() && !program.build_id().empty()) {
    return std::ranges::equal(build_id(), program.build_id());
  }
  size_t size = 0;
  const char* bytes = elf_rawfile(elf_.get(), &size);
  return checksum && bytes != nullptr &&
         crc32_z(0, reinterpret_cast<const Bytef*>(bytes), size) == *checksum;
}

std::optional<HostElf> HostElf::debug_file(const std::string& debug_folder) const {
  std::vector<std::string> paths;
  if (const std::string id = to_hex(build_id()); !id.empty()) {
    paths.push_back(debug_folder + "/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug");
  }
  GElf_Word stored = 0;
  const char* link = dwelf_elf_gnu_debuglink(elf_.get(), &stored);
  if (link != nullptr) {
    const std::string folder = folder_of(path());
    paths.insert(paths.end(),
                 {folder + link, folder + ".debug/" + link, debug_folder + folder + link});
  }

  std::string failure;
  for (const std::string& candidate : paths) {
    if (!version_of(candidate)) continue;
    try {
      HostElf file(candidate);
      // A link may have the name of the stripped file itself.
      if (!file.has_dwarf()) continue;
      if (file.belongs_to(*this, link != nullptr ? std::optional(stored) : std::nullopt)) {
        return file;
      }
      failure = candidate + " is from another build";
    } catch (const Error& error) {
      failure = candidate + ": " + error.what();
    }
  }
  if (!failure.empty()) throw Error(failure);
  return std::nullopt;
}

}  // namespace cudatap::debug_info
