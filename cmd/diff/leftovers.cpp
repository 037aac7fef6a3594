#include "cmd/diff/leftovers.h"

#include <algorithm>

namespace cudatap::diff {
namespace {

using run_file::ByteUse;
using run_file::kAddressSize;
using types::kWordSize;

// Fewer bytes of a canary could be there by chance.
constexpr uint32_t kLeastOfCanary = 4;
// Below it, as in a program that is not position-independent, addresses look like any number.
constexpr uint64_t kLowestPlainAddress = uint64_t{1} << 32;
// A number under a stale upper half lands in a range of this size once in 64 times.
constexpr uint64_t kLargeRange = 64 << 20;

// One run's word, which lies in host memory.
struct HostAddress {
  uint64_t value;
  run::HostRange range;
  uint64_t stack;

  static std::optional<HostAddress> at(const ReadValue& in, uint32_t word) {
    const uint64_t value = in.bank->word_at(in.variable.offset + word);
    const run::HostRange* range = in.host.range_of(value);
    return range != nullptr ? std::optional(HostAddress{value, *range, in.host.stack})
                            : std::nullopt;
  }

  bool is_on_stack() const { return stack >= range.start && stack < range.end; }

  // Whether its lower half is a small integer or an ordinary float, which may be in range by
  // chance.
  bool may_be_number() const {
    constexpr uint32_t kSmall = 1 << 24;
    constexpr uint32_t kLeastFloat = 0x2b800000;  // 2^-40
    constexpr uint32_t kMostFloat = 0x53800000;   // 2^40
    const auto low = static_cast<uint32_t>(value);
    const uint32_t magnitude = low & INT32_MAX;
    return range.end - range.start >= kLargeRange &&
           (low + kSmall < 2 * kSmall || (magnitude >= kLeastFloat && magnitude <= kMostFloat));
  }
};

// Whether they differ by just as much as their memory has moved, but for `data` low bytes. Heaps
// grow up and mappings down, so a range may have kept either end.
bool is_same_place(const HostAddress& a, const HostAddress& b, uint32_t data) {
  const uint64_t slack = (uint64_t{1} << 8 * data) - 1;
  const auto moved_by = [&](uint64_t shift) {
    return shift + slack > 2 * slack && a.value - b.value - shift + slack <= 2 * slack;
  };
  if (a.is_on_stack() || b.is_on_stack()) return moved_by(a.stack - b.stack);
  return moved_by(a.range.start - b.range.start) ||
         (a.value >= kLowestPlainAddress && moved_by(a.range.end - b.range.end));
}

// The size of the scalar that has this byte, where a type tells. A double is no address.
std::optional<uint32_t> declared_width(const types::Variable& variable, uint32_t at) {
  const std::optional<types::Field> scalar = types::scalar_with_bit(variable, uint64_t{at} * 8);
  if (!scalar) return std::nullopt;
  return scalar->type->kind == types::TypeKind::float64 || scalar->bit_size != 0 ? 1 : scalar->size;
}

}  // namespace

ByteUse Leftovers::use_of(uint32_t at) const {
  const ByteUse x = a_.use.of(at);
  const ByteUse y = b_.use.of(at);
  if (!x.is_read() || !y.is_read()) return x.way > y.way ? x : y;
  return {std::max(x.way, y.way), std::min(x.width, y.width)};
}

uint32_t Leftovers::count_read(uint32_t at, uint32_t size) const {
  uint32_t count = 0;
  for (uint32_t i = 0; i < size; ++i) count += use_of(at + i).is_read() ? 1 : 0;
  return count;
}

Reason Leftovers::why_unread(uint32_t at) const {
  return use_of(at).way == ByteUse::Way::unused_slot ? Reason::unused_slot : Reason::unread;
}

// Data may have taken the place of some of its bytes.
bool Leftovers::is_canary(uint32_t word, uint32_t at) const {
  if (a_.host.canary == 0 || b_.host.canary == 0) return false;
  const uint64_t other = (a_.bank->word_at(a_.variable.offset + word) ^ a_.host.canary) |
                         (b_.bank->word_at(b_.variable.offset + word) ^ b_.host.canary);
  constexpr uint64_t kPart = (uint64_t{1} << 8 * kLeastOfCanary) - 1;
  for (uint32_t first = 0; first + kLeastOfCanary <= kAddressSize; ++first) {
    if (at - word - first < kLeastOfCanary && (other >> 8 * first & kPart) == 0) return true;
  }
  return false;
}

// Code that names all of a word may be copying a struct, padding and all. Code that names a part
// of it means a member.
Leftovers::Reading Leftovers::reading_of(uint32_t word) const {
  Reading reading;
  uint32_t named = 0;
  for (uint32_t i = 0; i < kAddressSize; ++i) {
    const ByteUse use = use_of(word + i);
    if (use.way == ByteUse::Way::direct) {
      ++named;
      reading.data = i + 1;
    }
  }
  reading.is_direct = named == kAddressSize;
  if (reading.is_direct) reading.data = 0;
  for (uint32_t at = word + reading.data; at < word + kAddressSize; ++at) {
    const ByteUse use = use_of(at);
    if (!use.is_read()) continue;
    const std::optional<uint32_t> declared = declared_width(a_.variable, at);
    reading.width = std::min(reading.width, declared.value_or(use.width));
  }
  return reading;
}

bool Leftovers::is_host_address(uint32_t word, uint32_t at) const {
  const std::optional<HostAddress> a = HostAddress::at(a_, word);
  const std::optional<HostAddress> b = a ? HostAddress::at(b_, word) : std::nullopt;
  if (!a || !b) return false;
  const Reading reading = reading_of(word);
  if (at - word < reading.data || reading.data > kWordSize) return false;
  if (is_same_place(*a, *b, reading.data)) return true;
  // From here on they are other places, or a flag or a number lies over the low bytes of one.
  if (reading.width < kWordSize || std::min(a->value, b->value) < kLowestPlainAddress) return false;
  const uint64_t differing = a->value ^ b->value;
  const bool may_be_two_numbers = differing < kLowestPlainAddress || !reading.is_direct;
  if (reading.data == 0 && may_be_two_numbers && a->may_be_number() && b->may_be_number()) {
    return false;
  }
  return reading.width >= kAddressSize || reading.data > 0 || differing % kAddressSize == 0;
}

std::optional<Reason> Leftovers::explain_pointer(uint32_t word) const {
  if (is_canary(word, word + kAddressSize - 1)) return Reason::canary;
  if (HostAddress::at(a_, word) && HostAddress::at(b_, word)) return Reason::host_address;
  return std::nullopt;
}

std::optional<Leftover> Leftovers::explain(uint32_t at) const {
  if (!use_of(at).is_read()) return Leftover{why_unread(at)};
  // A struct that is aligned to 4 bytes may have been aligned otherwise on the host's stack.
  const uint32_t size = std::min(a_.variable.size, b_.variable.size);
  for (uint32_t back = at % kWordSize; back < kAddressSize && back <= at; back += kWordSize) {
    const uint32_t word = at - back;
    if (word + kAddressSize > size) continue;
    if (is_canary(word, at)) return Leftover{Reason::canary, word};
    const bool is_on_device = a_.variable.pointer_at(*a_.bank, word) != nullptr ||
                              b_.variable.pointer_at(*b_.bank, word) != nullptr;
    if (!is_on_device && is_host_address(word, at)) return Leftover{Reason::host_address, word};
  }
  return std::nullopt;
}

}  // namespace cudatap::diff
