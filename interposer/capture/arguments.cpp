#include "interposer/capture/arguments.h"

#include <algorithm>
#include <cstring>

namespace cudatap {
namespace {

// The buffer that an `extra` list names, or nothing if any part of that cannot be read.
Bytes packed_buffer(void** extra, ReadableMemory& readable) {
  constexpr int kMostPairs = 16;
  const std::byte* buffer = nullptr;
  const size_t* size = nullptr;
  for (int pair = 0; pair < kMostPairs; ++pair, extra += 2) {
    if (!readable.holds(extra) || extra[0] == CU_LAUNCH_PARAM_END || !readable.holds(extra, 2)) {
      break;
    }
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<std::byte*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = static_cast<size_t*>(extra[1]);
  }
  if (buffer == nullptr || !readable.holds(size)) return {};
  const Bytes packed(buffer, std::min(*size, kLargestParameterBank));
  return readable(packed.data(), packed.size()) ? packed : Bytes{};
}

// Most arguments are 4 or 8 bytes, and a call to memcpy costs more than copying those.
void copy_argument(std::byte* to, const void* from, size_t size) {
  if (size == sizeof(uint64_t)) {
    std::memcpy(to, from, sizeof(uint64_t));
  } else if (size == sizeof(uint32_t)) {
    std::memcpy(to, from, sizeof(uint32_t));
  } else if (size != 0) {
    std::memcpy(to, from, size);
  }
}

}  // namespace

Arguments::Arguments(const ArgumentSource& source, const ParameterLayout* layout,
                     ReadableMemory& readable)
    : layout_(layout), slots_(source.kernel_params) {
  came_as_extra_ = slots_ == nullptr && source.extra != nullptr;
  packed_ =
      came_as_extra_ ? packed_buffer(source.extra, readable) : source.packed.value_or(Bytes{});
  if (layout == nullptr) {
    bank_size_ = packed_.size();
    return;
  }
  for (size_t i = 0; i < layout->size(); ++i) {
    const auto [offset, size] = (*layout)[i];
    bank_size_ = std::max<size_t>(bank_size_, offset + size);
    const bool present = slots_ != nullptr ? readable.holds(slots_ + i) && readable(slots_[i], size)
                                           : offset < packed_.size();
    if (!present) unreadable_.push_back(static_cast<uint16_t>(i));
  }
}

template <class Visit>
void Arguments::for_each(const Visit& visit) const {
  if (layout_ == nullptr) return visit(0, packed_);
  // Parameter by parameter also in a packed buffer, whose gaps hold stale bytes.
  auto skipped = unreadable_.begin();
  for (size_t i = 0; i < layout_->size(); ++i) {
    const auto [offset, size] = (*layout_)[i];
    if (skipped != unreadable_.end() && *skipped == i) {
      ++skipped;
    } else if (slots_ != nullptr) {
      visit(offset, Bytes(static_cast<const std::byte*>(slots_[i]), size));
    } else {
      visit(offset, packed_.subspan(offset, std::min<size_t>(size, packed_.size() - offset)));
    }
  }
}

std::optional<uint16_t> Arguments::short_size() const {
  if (packed_.empty() || packed_.size() >= bank_size_) return std::nullopt;
  return static_cast<uint16_t>(packed_.size());
}

bool Arguments::point_into(const AddressRange& range) const {
  bool found = false;
  for_each([&](size_t offset, Bytes bytes) {
    for (size_t at = -offset % sizeof(uint64_t); at + sizeof(uint64_t) <= bytes.size();
         at += sizeof(uint64_t)) {
      uint64_t word = 0;
      std::memcpy(&word, bytes.data() + at, sizeof word);
      found |= range.holds(word);
    }
  });
  return found;
}

void Arguments::copy_to(std::byte* bank) const {
  for_each([bank](size_t offset, Bytes bytes) {
    copy_argument(bank + offset, bytes.data(), bytes.size());
  });
}

ByteBuffer Arguments::bank() const {
  ByteBuffer bank(bank_size_);
  copy_to(bank.data());
  return bank;
}

}  // namespace cudatap
