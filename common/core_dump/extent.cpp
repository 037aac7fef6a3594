#include "common/core_dump/extent.h"

#include <algorithm>
#include <cstring>

namespace cudatap::core_dump {
namespace {

// Copies what the bytes at `from` in the file have of the object at `at`.
template <class Object>
void fill(Object& object, uint64_t at, Bytes bytes, uint64_t from) {
  const uint64_t start = std::max(at, from);
  if (start - at >= sizeof object || start - from >= bytes.size()) return;
  std::memcpy(reinterpret_cast<std::byte*>(&object) + (start - at), &bytes[start - from],
              std::min(sizeof object - (start - at), bytes.size() - (start - from)));
}

}  // namespace

void Extent::add(Bytes next) {
  fill(header_, 0, next, seen_);
  if (seen_ + next.size() >= sizeof header_) fill(first_section_, header_.e_shoff, next, seen_);
  seen_ += next.size();
}

std::optional<uint64_t> Extent::size() const {
  if (seen_ < sizeof header_ || std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 ||
      header_.e_shentsize != sizeof(Elf64_Shdr) || header_.e_shoff <= sizeof header_) {
    return std::nullopt;
  }
  if (header_.e_shnum == 0 && seen_ - sizeof first_section_ < header_.e_shoff) return std::nullopt;
  const uint64_t count = header_.e_shnum != 0 ? header_.e_shnum : first_section_.sh_size;
  return header_.e_shoff + count * sizeof(Elf64_Shdr);
}

}  // namespace cudatap::core_dump
