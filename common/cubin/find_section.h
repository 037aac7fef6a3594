// The index of a cubin's first section with a name.
#pragma once

#include <algorithm>
#include <optional>

#include "common/cubin/elf.h"

namespace cudatap {

inline std::optional<uint32_t> find_section(const CubinElf& elf, std::string_view name) {
  const auto found = std::ranges::find(elf.sections(), name, &Section::name);
  if (found == elf.sections().end()) return std::nullopt;
  return static_cast<uint32_t>(found - elf.sections().begin());
}

}  // namespace cudatap
