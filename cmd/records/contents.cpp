#include "cmd/records/contents.h"

#include <cstring>

#include "common/base/hex.h"

namespace cudatap::run {

std::string to_text(const ContentHash& hash) {
  return to_hex(hash.holds_addresses() ? bytes_of(hash) : bytes_of(hash.raw));
}

bool from_text(std::string_view text, ContentHash& hash) {
  constexpr size_t kSize = sizeof hash.raw;
  ByteBuffer bytes;
  if (!append_from_hex(text, bytes) || (bytes.size() != kSize && bytes.size() != 2 * kSize)) {
    return false;
  }
  std::memcpy(&hash.raw, bytes.data(), kSize);
  std::memcpy(&hash.relative, &bytes[bytes.size() - kSize], kSize);
  return true;
}

}  // namespace cudatap::run
