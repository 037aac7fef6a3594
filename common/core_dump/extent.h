// Tells from the bytes of a core dump, as they come, where it will end.
#pragma once

#include <elf.h>

#include <optional>

#include "common/base/bytes.h"

namespace cudatap::core_dump {

class Extent {
 public:
  void add(Bytes next);

  uint64_t seen() const { return seen_; }
  // Empty until the bytes tell it, and for what is no ELF file with the table of sections last.
  std::optional<uint64_t> size() const;

 private:
  uint64_t seen_ = 0;
  Elf64_Ehdr header_{};
  // It has the number of sections, where that does not fit 16 bits.
  Elf64_Shdr first_section_{};
};

}  // namespace cudatap::core_dump
