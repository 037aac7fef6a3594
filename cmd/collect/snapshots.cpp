#include "cmd/collect/snapshots.h"

#include <unistd.h>

#include <algorithm>

#include "cmd/collect/run_writer.h"

namespace cudatap {

void ConstantValues::offer(const Hash& hash, Bytes value) {
  if (!written_.contains(hash)) offered_.try_emplace(hash, value.begin(), value.end());
}

std::optional<run::Id> ConstantValues::id_of(const Hash& hash) {
  if (const auto known = written_.find(hash); known != written_.end()) return known->second;
  const auto offered = offered_.extract(hash);
  if (!offered) return std::nullopt;
  const auto id = static_cast<run::Id>(written_.size());
  writer_.write(run::Constants{id, offered.mapped()});
  written_.emplace(hash, id);
  return id;
}

void Snapshots::add_saved(const segment::Snapshot& saved, Bytes value) {
  if (!value.empty()) values_.offer(saved.hash, value);
  if (taken_from_ring_.erase(saved.ticket) == 0) saved_.emplace(saved.ticket, saved.hash);
}

const std::byte* Snapshots::in_ring(const ring::SlotAddress& slot) {
  const size_t end = slot.offset + ring::slot_size(slot.bank_size);
  // The ring grows, and after a restart of the machine it is gone.
  if (end > ring_.size() && access(ring_path_.c_str(), R_OK) == 0) ring_ = Mapping(ring_path_);
  const bool inside = end <= ring_.size() && slot.offset % ring::kSlotAlignment == 0;
  return inside ? ring_.data() + slot.offset : nullptr;
}

Snapshots::Found Snapshots::take(const ring::SlotAddress& slot) {
  if (const auto saved = saved_.extract(slot.ticket)) return {true, values_.id_of(saved.mapped())};

  const std::byte* place = in_ring(slot);
  if (place == nullptr || !ring::holds(place, slot.ticket) || !ring::has_arrived(place, slot)) {
    return {};
  }
  // The library may take the slot back meanwhile. It removes the ticket first, and ordered loads
  // put the second look at the ticket after the copy.
  copy_.resize(ring::flag_offset(slot.bank_size) - ring::kBankOffset);
  for (size_t at = 0; at < copy_.size(); at += sizeof(uint64_t)) {
    std::ranges::copy(bytes_of(ring::load<uint64_t>(place + ring::kBankOffset + at)), &copy_[at]);
  }
  if (!ring::holds(place, slot.ticket)) return {};

  taken_from_ring_.insert(slot.ticket);
  const Bytes value = Bytes(copy_).first(slot.bank_size);
  const Hash hash = hash_of(value);
  values_.offer(hash, value);
  return {true, values_.id_of(hash)};
}

}  // namespace cudatap
