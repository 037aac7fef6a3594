// Storage for millions of small arrays that never move and are all released together.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "common/base/bytes.h"

namespace cudatap::run_file {

class Arena {
 public:
  // Uninitialised, and aligned for 32-bit members.
  std::byte* allocate(size_t size) {
    size = (size + kAlignment - 1) / kAlignment * kAlignment;
    if (size > free_.size() || chunks_.empty()) {
      const size_t chunk_size = std::max(size, kChunkSize);
      chunks_.push_back(std::make_unique_for_overwrite<std::byte[]>(chunk_size));
      free_ = {chunks_.back().get(), chunk_size};
    }
    std::byte* start = free_.data();
    free_ = free_.subspan(size);
    return start;
  }

  template <class T>
  std::span<const T> copy(std::span<const T> values) {
    static_assert(alignof(T) <= kAlignment && std::is_trivially_copyable_v<T>);
    T* start = reinterpret_cast<T*>(allocate(values.size_bytes()));
    std::uninitialized_copy(values.begin(), values.end(), start);
    return {start, values.size()};
  }

 private:
  static constexpr size_t kAlignment = 4;
  static constexpr size_t kChunkSize = size_t{1} << 20;

  std::vector<std::unique_ptr<std::byte[]>> chunks_;
  std::span<std::byte> free_;
};

}  // namespace cudatap::run_file
