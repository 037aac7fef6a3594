// Tells from a file's first bytes how it was kept.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cudatap::input {

// These functions need so many of the first bytes, where the file has them.
inline constexpr size_t kTellingBytes = 512;

enum class Compression : uint8_t { none, gzip, zstd };
Compression compression_of(std::string_view start);
// Without a last ".gz", ".zst" or ".zstd".
std::string name_before_compression(const std::string& path);
// For an output, since none is compressed. Throws Error if its name has such an ending.
void refuse_name_of_compressed(const std::string& output);

struct Encoding {
  // As iconv has it.
  std::string_view name;
  // Of the byte-order mark.
  size_t mark_size = 0;

  bool is_utf8() const { return name == "UTF-8"; }
};
Encoding encoding_of(std::string_view start);

bool is_lfs_pointer(std::string_view start);
// Like the two texts below, it follows the file's name in a refusal.
inline constexpr std::string_view kLfsPointer =
    "is a Git LFS pointer, not the file that it stands for: fetch that with `git lfs pull`";

// For such a pointer, a web page, an archive, or a compression that cudatap does not undo.
std::optional<std::string> why_not_the_file(std::string_view start);

// Whether it is a line that Git adds at a conflict.
inline constexpr size_t kConflictMarkSize = 7;
bool is_conflict_mark(std::string_view line);
std::string conflict_at(uint64_t line);

// Whether any of the above applies.
bool has_known_form(std::string_view start);

}  // namespace cudatap::input
