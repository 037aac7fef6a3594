#include "cmd/added_dwarf/section_writer.h"

#include "cmd/debug_info/debug_sections.h"
#include "common/cubin/find_section.h"

namespace cudatap::added_dwarf {

void append_unsigned(ByteBuffer& bytes, uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<std::byte>(value | 0x80));
  bytes.push_back(static_cast<std::byte>(value));
}

void append_signed(ByteBuffer& bytes, int64_t value) {
  for (; value >= 0x40 || value < -0x40; value >>= 7) {
    bytes.push_back(static_cast<std::byte>(value | 0x80));
  }
  bytes.push_back(static_cast<std::byte>(value & 0x7f));
}

SectionWriter::SectionWriter(const CubinElf& elf, std::string_view name)
    : elf_(elf),
      index_(find_section(elf, name)),
      original_(index_ ? elf.section(*index_).bytes : Bytes()),
      bytes_(original_.begin(), original_.end()) {}

std::vector<Relocation> SectionWriter::original_relocations() const {
  return index_ ? elf_.relocations(*index_) : std::vector<Relocation>();
}

void SectionWriter::add_address(uint32_t symbol, uint64_t offset) {
  relocations_.push_back(
      {size(), debug_info::kCodeRelocation, symbol, static_cast<int64_t>(offset)});
  add_fixed(uint64_t{0});
}

void SectionWriter::commit(cubin_edit::CubinEditor& editor) && {
  if (!index_ || bytes_.size() == original_.size()) return;
  editor.set_bytes(*index_, std::move(bytes_));
  for (const Relocation& relocation : relocations_) editor.add_relocation(*index_, relocation);
}

}  // namespace cudatap::added_dwarf
