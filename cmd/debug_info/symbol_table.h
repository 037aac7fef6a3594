// The functions that an ELF file's symbols name, by address.
#pragma once

#include <string_view>
#include <vector>

#include "cmd/debug_info/host_elf.h"

namespace cudatap::debug_info {

// It is valid as long as its file. What is damaged is left out.
class SymbolTable {
 public:
  // From .symtab, or in a stripped file from .dynsym.
  explicit SymbolTable(const HostElf& file);

  // Mangled. Empty unless a symbol's extent holds the address: the nearest one would be a guess.
  std::string_view function_at(uint64_t address) const;

 private:
  struct Function {
    uint64_t start;
    uint32_t size;
    uint32_t name;
  };

  Elf* elf_;
  size_t names_ = 0;
  std::vector<Function> functions_;
};

}  // namespace cudatap::debug_info
