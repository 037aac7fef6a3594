// Folds a mistake that is made again into its first finding.
#pragma once

#include <map>
#include <string_view>
#include <tuple>

#include "cmd/findings/finding.h"

namespace cudatap::check {

class Repeats {
 public:
  // The kernel's name, the call site, and what else tells one mistake from another. The texts must
  // outlive this.
  using Key = std::tuple<std::string_view, run::Id, std::string_view, uint64_t>;

  explicit Repeats(findings::Findings& found) : found_(found) {}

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
  findings::Findings& found_;
  std::map<Key, size_t> indices_;
};

}  // namespace cudatap::check
