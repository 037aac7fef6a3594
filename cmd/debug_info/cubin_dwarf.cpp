#include "cmd/debug_info/cubin_dwarf.h"

#include <cstring>

#include "cmd/debug_info/debug_sections.h"
#include "common/cubin/find_section.h"

namespace cudatap::debug_info {
namespace {

ByteBuffer with_code_relocated(Bytes cubin, const CubinElf& elf) {
  ByteBuffer image(cubin.begin(), cubin.end());
  for (const char* name : {".debug_line", ".debug_info", ".debug_loc", ".debug_ranges"}) {
    const std::optional<uint32_t> index = find_section(elf, name);
    if (!index) continue;
    const Bytes content = elf.section(*index).bytes;
    for (const Relocation& relocation : elf.relocations(*index)) {
      if (relocation.type != kCodeRelocation) continue;
      const uint64_t address = code_address(elf.symbol(relocation.symbol).section,
                                            relocated_offset(elf, content, relocation));
      std::memcpy(&image[content.data() - cubin.data() + relocation.offset], &address,
                  sizeof address);
    }
  }
  return image;
}

}  // namespace

CubinDwarf::CubinDwarf(Bytes cubin, const CubinElf& tables)
    : image_(with_code_relocated(cubin, tables)) {
  start_libelf();
  elf_.reset(elf_memory(reinterpret_cast<char*>(image_.data()), image_.size()));
  if (!elf_) damaged(elf_errmsg(-1));
  dwarf_ = open_dwarf(elf_.get());
}

}  // namespace cudatap::debug_info
