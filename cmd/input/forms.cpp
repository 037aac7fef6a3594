#include "cmd/input/forms.h"

#include <algorithm>
#include <array>

#include "common/base/error.h"

namespace cudatap::input {
namespace {

using namespace std::string_view_literals;

struct OtherForm {
  size_t offset;
  std::string_view magic;
  std::string_view refusal;
};

constexpr std::string_view kWebPage = "is a web page: download the raw file instead";

constexpr auto kOtherForms = std::to_array<OtherForm>({
    {0, "PK\x03\x04", "is a zip archive: unpack it with `unzip`"},
    {257, "ustar\0"sv, "is a tar archive: unpack it with `tar -xf`"},
    {257, "ustar  \0"sv, "is a tar archive: unpack it with `tar -xf`"},
    {0, "\xfd\x37zXZ", "is compressed with xz: unpack it with `xz -d`"},
    {4, "1AY&SY", "is compressed with bzip2: unpack it with `bzip2 -d`"},
    {0, "\x04\x22\x4d\x18", "is compressed with LZ4: unpack it with `lz4 -d`"},
    {0, "<!DOCTYPE html", kWebPage},
    {0, "<!doctype html", kWebPage},
});

// The mark of UTF-16LE starts that of UTF-32LE.
constexpr auto kMarks = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\xef\xbb\xbf", "UTF-8"},
    {"\xff\xfe\0\0"sv, "UTF-32LE"},
    {"\0\0\xfe\xff"sv, "UTF-32BE"},
    {"\xff\xfe", "UTF-16LE"},
    {"\xfe\xff", "UTF-16BE"},
});

}  // namespace

Compression compression_of(std::string_view start) {
  if (start.starts_with("\x1f\x8b")) return Compression::gzip;
  // pzstd starts with a frame that is to be skipped.
  const bool is_skippable =
      start.size() >= 4 && (start[0] & 0xf0) == 0x50 && start.substr(1, 3) == "\x2a\x4d\x18";
  return is_skippable || start.starts_with("\x28\xb5\x2f\xfd") ? Compression::zstd
                                                               : Compression::none;
}

std::string name_before_compression(const std::string& path) {
  for (const std::string_view suffix : {".gz", ".zst", ".zstd"}) {
    if (path.ends_with(suffix)) return path.substr(0, path.size() - suffix.size());
  }
  return path;
}

void refuse_name_of_compressed(const std::string& output) {
  const std::string plain = name_before_compression(output);
  if (plain == output) return;
  throw Error("cannot write " + output + ": cudatap does not compress it. Name it " + plain +
              ", and compress that");
}

Encoding encoding_of(std::string_view start) {
  for (const auto& [mark, name] : kMarks) {
    if (start.starts_with(mark)) return {name, mark.size()};
  }
  // With no mark: all the texts that cudatap reads start with two characters of ASCII.
  if (start.size() >= 4) {
    if (start[0] > 0 && start[1] == 0 && start[2] > 0 && start[3] == 0) return {"UTF-16LE"};
    if (start[0] == 0 && start[1] > 0 && start[2] == 0 && start[3] > 0) return {"UTF-16BE"};
  }
  return {"UTF-8"};
}

bool is_lfs_pointer(std::string_view start) {
  return start.starts_with("version https://git-lfs.github.com/spec/");
}

std::optional<std::string> why_not_the_file(std::string_view start) {
  if (is_lfs_pointer(start)) return std::string(kLfsPointer);
  for (const OtherForm& form : kOtherForms) {
    if (start.substr(std::min(form.offset, start.size())).starts_with(form.magic)) {
      return std::string(form.refusal);
    }
  }
  return std::nullopt;
}

bool is_conflict_mark(std::string_view line) {
  return line.starts_with("<<<<<<<") || line.starts_with("|||||||") ||
         line.starts_with("=======") || line.starts_with(">>>>>>>");
}

std::string conflict_at(uint64_t line) {
  return "has an unresolved merge conflict at line " + std::to_string(line);
}

bool has_known_form(std::string_view start) {
  const Encoding encoding = encoding_of(start);
  return compression_of(start) != Compression::none || !encoding.is_utf8() ||
         encoding.mark_size != 0 || why_not_the_file(start) || is_conflict_mark(start);
}

}  // namespace cudatap::input
