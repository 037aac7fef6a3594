// Damages a text in the same way on every run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cudatap::testing {

class Mutator {
 public:
  std::string mutated(std::string_view original) {
    constexpr std::string_view kInserted = "(){}[]<>,;:*&=#\"'\\/-~09 \n\xff";
    std::string text(original);
    for (size_t edits = 1 + below(3); edits > 0 && !text.empty(); --edits) {
      const size_t at = below(text.size());
      const size_t edit = below(4);
      const size_t length = 1 + below(12);
      if (edit == 0) text.erase(at, length);
      if (edit == 1) text.insert(at, 1, kInserted[below(kInserted.size())]);
      if (edit == 2) text[at] = kInserted[below(kInserted.size())];
      if (edit == 3) text.insert(at, original.substr(below(original.size()), length));
    }
    return text;
  }

 private:
  // Knuth's linear congruential generator.
  size_t below(size_t limit) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return (state_ >> 33) % limit;
  }

  uint64_t state_ = 1;
};

}  // namespace cudatap::testing
