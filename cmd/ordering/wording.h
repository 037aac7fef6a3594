// How the findings about order name calls and streams.
#pragma once

#include <map>

#include "cmd/findings/finding.h"
#include "cmd/ordering/calls.h"

namespace cudatap::ordering {

// "stream 2", "stream 0 (the default)"
std::string stream_in_words(const Run& run, Id stream);
// "on stream 2, by thread 1, at 0.412000 s". The thread is left out where the run has only one.
std::string whereabouts(const Run& run, const CallFacts& call);
// "a copy of 4,096 bytes", "a memset of 8 bytes", "launch 7"
std::string call_in_words(const Run& run, size_t step);
findings::Related related_call(const Run& run, std::string role, size_t step);

// Folds a mistake that is made again into its first finding.
class Tally {
 public:
  using Key = std::array<uint64_t, 5>;

  explicit Tally(findings::Findings& found) : found_(found) {}

  // Calls `make` only for a new key.
  template <class Make>
  void add(const Key& key, const Make& make) {
    const auto [entry, is_new] = indices_.try_emplace(key, found_.all.size());
    if (!is_new) {
      ++found_.all[entry->second].repeats;
      return;
    }
    found_.all.push_back(make());
  }

 private:
  findings::Findings& found_;
  std::map<Key, size_t> indices_;
};

}  // namespace cudatap::ordering
