// The headers of a fat binary, as nvcc lays them out.
#pragma once

#include <cstdint>

namespace cudatap {

// What the runtime passes to the driver. It lies in .nvFatBinSegment.
struct FatbinWrapper {
  static constexpr uint32_t kMagic = 0x466243b1;

  uint32_t magic;
  uint32_t version;  // 2 after a device link, where `container` holds the linked code
  const void* container;
};

struct FatbinHeader {
  static constexpr uint32_t kMagic = 0xba55ed50;

  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t entries_size;
};

struct FatbinEntryHeader {
  static constexpr uint16_t kPtx = 1;
  static constexpr uint16_t kCubin = 2;

  static constexpr uint64_t kLz4 = 0x2000;
  static constexpr uint64_t kZstd = 0x8000;
  static constexpr uint64_t kArchitectureTarget = 0x100000;
  static constexpr uint64_t kFamilyTarget = 0x200000;

  uint16_t kind;
  uint16_t version;
  uint32_t header_size;  // Names and options follow this structure
  uint64_t padded_size;
  uint32_t compressed_size;
  uint32_t options_offset;
  uint16_t minor_version;
  uint16_t major_version;
  uint32_t sm;
  uint32_t name_offset;
  uint32_t name_size;
  uint64_t flags;
  uint64_t reserved;
  uint64_t unpacked_size;
};
static_assert(sizeof(FatbinEntryHeader) == 64);

}  // namespace cudatap
