#include "common/core_dump/extent.h"

#include <gtest/gtest.h>

#include <cstring>

namespace cudatap::core_dump {
namespace {

constexpr uint64_t kTable = 1000;

ByteBuffer dump_with(uint64_t sections) {
  ByteBuffer dump(kTable + sections * sizeof(Elf64_Shdr));
  Elf64_Ehdr header{};
  std::memcpy(header.e_ident, ELFMAG, SELFMAG);
  header.e_shoff = kTable;
  header.e_shentsize = sizeof(Elf64_Shdr);
  Elf64_Shdr first{};
  if (sections < SHN_LORESERVE) {
    header.e_shnum = static_cast<uint16_t>(sections);
  } else {
    first.sh_size = sections;
  }
  std::memcpy(dump.data(), &header, sizeof header);
  std::memcpy(&dump[kTable], &first, sizeof first);
  return dump;
}

TEST(Extent, IsRightOrUnknownHoweverTheBytesAreSplit) {
  for (const uint64_t sections : {3, 70'000}) {
    const ByteBuffer dump = dump_with(sections);
    const uint64_t known_from = sections == 3 ? sizeof(Elf64_Ehdr) : kTable + sizeof(Elf64_Shdr);
    for (const size_t piece : {1, 7, 64, 1030, 2000}) {
      Extent extent;
      for (size_t at = 0; at < std::min<size_t>(dump.size(), 4000); at += piece) {
        extent.add(Bytes(dump).subspan(at, std::min(piece, dump.size() - at)));
        ASSERT_EQ(extent.size(),
                  extent.seen() >= known_from ? std::optional(dump.size()) : std::nullopt);
      }
    }
  }
}

TEST(Extent, IsUnknownForOtherFiles) {
  Extent extent;
  extent.add(ByteBuffer(4096));
  EXPECT_EQ(extent.size(), std::nullopt);
}

}  // namespace
}  // namespace cudatap::core_dump
