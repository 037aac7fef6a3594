// Folds a mistake that is made again into its first finding.
#pragma once

#include <map>

#include "cmd/findings/finding.h"

namespace cudatap::findings {

// A key tells one mistake from another.
template <class MistakeKey>
class Repeats {
 public:
  using Key = MistakeKey;

  explicit Repeats(Findings& found) : found_(found) {}

  // Calls `make` only for a new key.
  template <class Make>
  void add(const Key& key, const Make& make) {
    const auto [entry, is_new] = indices_.try_emplace(key, found_.all.size());
    if (is_new) {
      found_.all.push_back(make());
    } else {
      ++found_.all[entry->second].repeats;
    }
  }

 private:
  Findings& found_;
  std::map<Key, size_t> indices_;
};

}  // namespace cudatap::findings
