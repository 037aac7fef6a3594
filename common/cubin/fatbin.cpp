#include "common/cubin/fatbin.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>

#include "common/base/checked_reader.h"
#include "common/cubin/fatbin_format.h"

namespace cudatap {
namespace {

using Compression = FatbinEntry::Compression;
using EntryKind = FatbinEntry::Kind;
using Target = FatbinEntry::Target;

constexpr const char* kFatbin = "the fat binary";
// The largest entry of cuBLASLt unpacks to 17 MB.
constexpr uint64_t kLargestUnpackedSize = uint64_t{1} << 30;
// A byte of an LZ4 block lengthens a match by at most this much.
constexpr uint64_t kBestLz4Ratio = 255;
// A zstd block takes at least 4 bytes, and gives at most 128 KiB.
constexpr uint64_t kBestZstdRatio = ZSTD_BLOCKSIZE_MAX / 4;

[[noreturn]] void fatbin_damaged(const std::string& cause) {
  throw Error(std::string(kFatbin) + " is damaged: " + cause);
}

FatbinEntry describe(const FatbinEntryHeader& header, Bytes padded_payload) {
  FatbinEntry entry{EntryKind::other,  header.sm,      Target::plain,
                    Compression::none, padded_payload, padded_payload.size()};
  if (header.kind == FatbinEntryHeader::kPtx) entry.kind = EntryKind::ptx;
  if (header.kind == FatbinEntryHeader::kCubin) entry.kind = EntryKind::cubin;
  if ((header.flags & FatbinEntryHeader::kFamilyTarget) != 0) entry.target = Target::family;
  if ((header.flags & FatbinEntryHeader::kArchitectureTarget) != 0) {
    entry.target = Target::architecture;
  }
  if ((header.flags & FatbinEntryHeader::kLz4) != 0) entry.compression = Compression::lz4;
  if ((header.flags & FatbinEntryHeader::kZstd) != 0) entry.compression = Compression::zstd;
  if (entry.compression != Compression::none) {
    entry.payload = CheckedReader(padded_payload, kFatbin).slice(0, header.compressed_size);
    entry.unpacked_size = header.unpacked_size;
  }
  return entry;
}

// Few readers need them, so damage here does not cost the code.
std::string_view options_in(const FatbinEntryHeader& header, const CheckedReader& whole_header) {
  struct Place {
    uint32_t offset;
    uint32_t size;
  };
  if (header.kind != FatbinEntryHeader::kPtx || header.options_offset < sizeof header ||
      header.options_offset + sizeof(Place) > whole_header.size()) {
    return {};
  }
  const auto place = whole_header.at<Place>(header.options_offset);
  if (uint64_t{place.offset} + place.size > whole_header.size()) return {};
  return as_text(whole_header.slice(place.offset, place.size));
}

ByteBuffer unpack_lz4(Bytes packed, uint64_t size) {
  if (packed.size() > LZ4_MAX_INPUT_SIZE || size > packed.size() * kBestLz4Ratio) {
    fatbin_damaged("an LZ4 entry cannot have the size that it claims");
  }
  ByteBuffer unpacked(size);
  const int written =
      LZ4_decompress_safe(as_text(packed).data(), reinterpret_cast<char*>(unpacked.data()),
                          static_cast<int>(packed.size()), static_cast<int>(size));
  if (written != static_cast<int>(size)) fatbin_damaged("an LZ4 entry does not unpack to its size");
  return unpacked;
}

ByteBuffer unpack_zstd(Bytes packed, uint64_t size) {
  const uint64_t frame_size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if ((frame_size != size && frame_size != ZSTD_CONTENTSIZE_UNKNOWN) ||
      size > packed.size() * kBestZstdRatio) {
    fatbin_damaged("a zstd entry does not have the size that it claims");
  }
  ByteBuffer unpacked(size);
  const size_t written = ZSTD_decompress(unpacked.data(), size, packed.data(), packed.size());
  if (ZSTD_isError(written) != 0) {
    fatbin_damaged(std::string("a zstd entry does not unpack: ") + ZSTD_getErrorName(written));
  }
  if (written != size) fatbin_damaged("a zstd entry does not unpack to its size");
  return unpacked;
}

ByteBuffer decompress(const FatbinEntry& entry) {
  if (entry.compression == Compression::none) return {entry.payload.begin(), entry.payload.end()};
  if (entry.unpacked_size == 0 || entry.unpacked_size > kLargestUnpackedSize) {
    fatbin_damaged("an entry claims to unpack to " + std::to_string(entry.unpacked_size) +
                   " bytes");
  }
  return entry.compression == Compression::lz4 ? unpack_lz4(entry.payload, entry.unpacked_size)
                                               : unpack_zstd(entry.payload, entry.unpacked_size);
}

bool runs_on(const FatbinEntry& entry, unsigned sm) {
  if (entry.target == Target::architecture) return entry.sm == sm;
  const bool any_later_major = entry.kind == EntryKind::ptx && entry.target == Target::plain;
  return entry.sm <= sm && (any_later_major || entry.sm / 10 == sm / 10);
}

}  // namespace

std::vector<FatbinEntry> fatbin_entries(Bytes container) {
  const CheckedReader whole(container, kFatbin);
  const auto header = whole.at<FatbinHeader>(0);
  if (header.magic != FatbinHeader::kMagic || header.header_size < sizeof header) {
    throw Error("the image is not a fat binary: it has no container header");
  }
  const CheckedReader reader(whole.slice(header.header_size, header.entries_size), kFatbin);
  std::vector<FatbinEntry> entries;
  for (uint64_t offset = 0; offset < reader.size();) {
    const auto entry = reader.at<FatbinEntryHeader>(offset);
    if (entry.header_size < sizeof entry) fatbin_damaged("an entry's header is too short");
    offset += entry.header_size;
    entries.push_back(describe(entry, reader.slice(offset, entry.padded_size)));
    entries.back().options =
        options_in(entry, {reader.slice(offset - entry.header_size, entry.header_size), kFatbin});
    offset += entry.padded_size;
  }
  return entries;
}

ByteBuffer unpack(const FatbinEntry& entry) {
  ByteBuffer bytes = decompress(entry);
  if (entry.kind == EntryKind::ptx) bytes.resize(as_text(bytes).find_last_not_of('\0') + 1);
  return bytes;
}

std::vector<FatbinEntry> best_entries(const std::vector<FatbinEntry>& entries, EntryKind kind,
                                      unsigned sm) {
  std::vector<FatbinEntry> best;
  for (const FatbinEntry& entry : entries) {
    if (entry.kind != kind || !runs_on(entry, sm)) continue;
    if (!best.empty() && entry.sm > best.front().sm) best.clear();
    if (best.empty() || entry.sm == best.front().sm) best.push_back(entry);
  }
  std::ranges::stable_sort(best, std::greater{}, &FatbinEntry::target);
  return best;
}

}  // namespace cudatap
