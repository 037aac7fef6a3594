// Gives ids, counted from 0, to things that are known by their hash, in bounded memory.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "common/base/hash.h"

namespace cudatap {

// When it is full it forgets all, and a thing that comes again gets a new id.
class Interned {
 public:
  // Calls `define(id)` for a thing that it does not know.
  template <class Define>
  uint32_t id_of(const Hash& hash, const Define& define) {
    if (const auto known = ids_.find(hash); known != ids_.end()) return known->second;
    define(next_);
    if (ids_.size() == kMostKnown) forget();
    ids_.emplace(hash, next_);
    return next_++;
  }

  void forget() { ids_.clear(); }

 private:
  static constexpr size_t kMostKnown = size_t{1} << 16;

  std::unordered_map<Hash, uint32_t> ids_;
  uint32_t next_ = 0;
};

}  // namespace cudatap
