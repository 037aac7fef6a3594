// Records each stack once. Native and Python stacks share their ids.
#pragma once

#include <mutex>
#include <span>

#include "common/base/interned.h"
#include "common/format/sites.h"
#include "interposer/sink/series.h"

namespace cudatap {

// The outer frames of a deeper stack are left out.
inline constexpr size_t kDeepestStack = 256;

class StackRecords {
 public:
  explicit StackRecords(Series& calls) : calls_(calls) {}

  // kNone for an empty stack.
  uint32_t id_of(std::span<const segment::Frame> frames, bool is_python) {
    if (frames.empty()) return segment::kNone;
    Hash hash = hash_of(std::as_bytes(frames));
    hash.high += is_python;
    const std::lock_guard lock(mutex_);
    return stacks_.id_of(hash, [&](uint32_t) {
      calls_.append(segment::Stack{static_cast<uint32_t>(frames.size()), is_python},
                    std::as_bytes(frames));
    });
  }

 private:
  Series& calls_;
  std::mutex mutex_;
  Interned stacks_;
};

}  // namespace cudatap
