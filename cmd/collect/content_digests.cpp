#include "cmd/collect/content_digests.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "common/format/ring.h"

namespace cudatap {

using content::Digest;

void Digests::add_saved(const segment::DigestSlot& slot, Bytes digests) {
  if (taken_from_file_.erase(slot.ticket) != 0 || digests.empty()) return;
  std::vector<Digest>& kept = saved_[slot.ticket];
  kept.resize(slot.digests());
  std::memcpy(kept.data(), digests.data(), digests.size());
}

bool Digests::copy_from_file(const segment::DigestSlot& slot) {
  const size_t end = slot.offset + slot.size();
  // The file grows, and after a restart of the machine it is gone.
  if (end > file_.size() && access(path_.c_str(), R_OK) == 0) file_ = Mapping(path_);
  if (end > file_.size() || slot.offset % alignof(Digest) != 0) return false;
  const std::byte* place = file_.data() + slot.offset;
  if (!ring::holds(place, slot.ticket)) return false;
  const std::byte* next = place + sizeof slot.ticket;
  for (Digest& digest : found_) {
    if (ring::load<uint32_t>(next + offsetof(Digest, state)) != Digest::pending) {
      std::array<uint64_t, sizeof digest / sizeof(uint64_t)> words{};
      for (size_t i = 0; i < words.size(); ++i) {
        words[i] = ring::load<uint64_t>(next + i * sizeof(uint64_t));
      }
      std::memcpy(&digest, words.data(), sizeof digest);
    }
    next += sizeof digest;
  }
  // The library may take the slot back meanwhile. It removes the ticket first.
  return ring::holds(place, slot.ticket);
}

const std::vector<Digest>* Digests::take(const segment::DigestSlot& slot, bool last_chance) {
  found_.assign(slot.digests(), {});
  if (found_.empty()) return &found_;
  if (auto saved = saved_.extract(slot.ticket)) {
    found_ = std::move(saved.mapped());
    found_.resize(slot.digests());
    return &found_;
  }
  if (!copy_from_file(slot)) found_.assign(slot.digests(), {});
  if (!last_chance && std::ranges::count(found_, Digest::pending, &Digest::state) > 0) {
    return nullptr;
  }
  taken_from_file_.insert(slot.ticket);
  return &found_;
}

}  // namespace cudatap
