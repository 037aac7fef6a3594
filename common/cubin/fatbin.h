// Reads fat binary containers. Damaged input throws Error.
#pragma once

#include <cstdint>
#include <vector>

#include "common/base/bytes.h"

namespace cudatap {

struct FatbinEntry {
  enum class Kind { ptx, cubin, other };
  enum class Compression { none, lz4, zstd };
  // sm_90 is plain, sm_100f runs on its family, sm_90a on that architecture alone.
  enum class Target { plain, family, architecture };

  Kind kind;
  unsigned sm;  // 90 for sm_90
  Target target;
  Compression compression;
  Bytes payload;  // As stored
  uint64_t unpacked_size;
  // Of PTX: what the driver is to compile it with, as ptxas takes it
  std::string_view options;
};

// Reads the entries' headers only.
std::vector<FatbinEntry> fatbin_entries(Bytes container);

// A cubin, or PTX without trailing NULs.
ByteBuffer unpack(const FatbinEntry& entry);

// The entries of `kind` that a device of architecture `sm` can run, from the highest architecture
// that has any. The more specific target comes first.
std::vector<FatbinEntry> best_entries(const std::vector<FatbinEntry>& entries,
                                      FatbinEntry::Kind kind, unsigned sm);

}  // namespace cudatap
