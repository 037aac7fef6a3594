// The records of --hash as typed values. docs/run-format.md gives each field's meaning.
#pragma once

#include "cmd/records/records.h"
#include "common/format/contents.h"

namespace cudatap::run {

struct ContentHash {
  uint64_t raw = 0;
  // With each address in the buffer as its offset.
  uint64_t relative = 0;

  bool holds_addresses() const { return raw != relative; }
  bool agrees_with(const ContentHash& other) const {
    return raw == other.raw || relative == other.relative;
  }
};

struct BufferContent {
  Id allocation = 0;
  uint64_t offset = 0;
  // Empty where it is the whole allocation.
  std::optional<uint64_t> size;
  Skip skipped = Skip::none;
  ContentHash before;
  // Empty where the launch left it as it was, or is `unfinished`.
  std::optional<ContentHash> after;
  std::optional<content::Changes> changes;
  bool unfinished = false;
  bool released = false;
  // The launches that used it from this number on did not run one after the other.
  std::optional<uint64_t> raced;
};

struct LaunchContents {
  uint64_t launch = 0;
  std::vector<BufferContent> buffers;
};

struct Write {
  Id allocation = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  WriteKind by = WriteKind::host;
  std::optional<Id> source;
  uint64_t source_offset = 0;
  bool gaps = false;
  std::optional<ContentHash> hash;
  std::optional<uint64_t> raced;
};

// 16 hexadecimal digits, and 16 more where the relative hash is another.
std::string to_text(const ContentHash& hash);
bool from_text(std::string_view text, ContentHash& hash);

}  // namespace cudatap::run
