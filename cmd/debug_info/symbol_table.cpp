#include "cmd/debug_info/symbol_table.h"

#include <algorithm>

namespace cudatap::debug_info {

SymbolTable::SymbolTable(const HostElf& file) : elf_(file.handle()) {
  Elf_Scn* table = nullptr;
  for (Elf_Scn* next = nullptr; (next = elf_nextscn(elf_, next)) != nullptr;) {
    GElf_Shdr section;
    if (gelf_getshdr(next, &section) == nullptr) continue;
    if (section.sh_type == SHT_SYMTAB || (section.sh_type == SHT_DYNSYM && table == nullptr)) {
      table = next;
      names_ = section.sh_link;
    }
  }
  Elf_Data* data = table != nullptr ? elf_getdata(table, nullptr) : nullptr;
  GElf_Sym symbol;
  for (int index = 0; data != nullptr && gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
        symbol.st_size != 0) {
      functions_.push_back(
          {symbol.st_value, static_cast<uint32_t>(symbol.st_size), symbol.st_name});
    }
  }
  std::sort(functions_.begin(), functions_.end(),
            [](const Function& a, const Function& b) { return a.start < b.start; });
}

std::string_view SymbolTable::function_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::start);
  if (after == functions_.begin() || address - after[-1].start >= after[-1].size) return {};
  const char* text = elf_strptr(elf_, names_, after[-1].name);
  const std::string_view name = text != nullptr ? text : "";
  // The compiler's parts and copies of a function have suffixes such as ".cold" and ".isra.0".
  return name.substr(0, name.find_first_of(".@"));
}

}  // namespace cudatap::debug_info
