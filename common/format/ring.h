// A slot of the ring, which the GPU fills with a copy of a constant bank: [ticket][bank][flag]
//
// Nobody may wait for the copy, so its arrival has to show in the slot. The slot starts out filled
// with its ticket, a number that looks random, and has arrived when no word still holds that. A
// bank that ends in one to three odd bytes could match by chance, so there a flag that the stream
// writes after the copy is the witness instead.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cudatap::ring {

inline constexpr uint32_t kLargestBank = 65536;
inline constexpr size_t kBankOffset = sizeof(uint64_t);
inline constexpr size_t kSlotAlignment = 64;

struct SlotAddress {
  uint64_t ticket;  // Never 0
  uint32_t offset;  // In the ring file
  uint32_t bank_size;
};

constexpr bool needs_flag(uint32_t bank_size) {
  return bank_size % sizeof(uint32_t) != 0;
}
constexpr size_t flag_offset(uint32_t bank_size) {
  return kBankOffset + (size_t{bank_size} + 7) / 8 * 8;
}
constexpr uint32_t flag_value(uint64_t ticket) {
  return ~static_cast<uint32_t>(ticket);
}
constexpr size_t slot_size(uint32_t bank_size) {
  return (flag_offset(bank_size) + 8 + kSlotAlignment - 1) / kSlotAlignment * kSlotAlignment;
}

template <class Word>
Word load(const std::byte* at) {
  return __atomic_load_n(reinterpret_cast<const Word*>(at), __ATOMIC_ACQUIRE);
}

// False once the library has saved the slot to its late series and may use it again.
inline bool holds(const std::byte* slot, uint64_t ticket) {
  return load<uint64_t>(slot) == ticket;
}

inline bool has_arrived(const std::byte* slot, const SlotAddress& address) {
  if (needs_flag(address.bank_size)) {
    return load<uint32_t>(slot + flag_offset(address.bank_size)) == flag_value(address.ticket);
  }
  const std::byte* bank = slot + kBankOffset;
  size_t at = 0;
  for (; at + sizeof(uint64_t) <= address.bank_size; at += sizeof(uint64_t)) {
    if (load<uint64_t>(bank + at) == address.ticket) return false;
  }
  return at == address.bank_size ||
         load<uint32_t>(bank + at) != static_cast<uint32_t>(address.ticket);
}

}  // namespace cudatap::ring
