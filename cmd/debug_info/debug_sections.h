// Finds the code that the addresses in a cubin's debug sections stand for.
#pragma once

#include "common/base/checked_reader.h"
#include "common/cubin/elf.h"

namespace cudatap::debug_info {

// R_CUDA_64
inline constexpr uint32_t kCodeRelocation = 2;

// In the section of the relocation's symbol. Under an addend, ptxas leaves the offset that an
// earlier pass gave, so the two must not be added.
inline uint64_t relocated_offset(const CubinElf& elf, Bytes content, const Relocation& relocation) {
  const auto stored = CheckedReader(content, "a debug section").at<uint64_t>(relocation.offset);
  return elf.symbol(relocation.symbol).value +
         (relocation.addend != 0 ? static_cast<uint64_t>(relocation.addend) : stored);
}

}  // namespace cudatap::debug_info
