#include "common/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

#include "common/base/hex.h"

namespace cudatap {

std::string Hash::hex() const {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, {.low64 = low, .high64 = high});
  return to_hex(bytes_of(canonical));
}

std::optional<Hash> Hash::from_hex(std::string_view text) {
  XXH128_canonical_t canonical;
  ByteBuffer bytes;
  if (!append_from_hex(text, bytes) || bytes.size() != sizeof canonical) return std::nullopt;
  std::memcpy(&canonical, bytes.data(), sizeof canonical);
  const XXH128_hash_t hash = XXH128_hashFromCanonical(&canonical);
  return Hash{hash.high64, hash.low64};
}

Hash hash_of(Bytes bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

}  // namespace cudatap
