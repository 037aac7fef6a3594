// A value for every address, set by ranges. Each change takes logarithmic time, on average.
#pragma once

#include <cstdint>
#include <map>

namespace cudatap::check {

template <class Value>
class RangeMap {
 public:
  explicit RangeMap(Value everywhere = {}) : starts_{{0, everywhere}} {}

  Value at(uint64_t address) const { return std::prev(starts_.upper_bound(address))->second; }
  // The value from where that of `address` ends. It is the same where it never ends.
  Value after(uint64_t address) const {
    const auto next = starts_.upper_bound(address);
    return (next != starts_.end() ? next : std::prev(next))->second;
  }

  void set(uint64_t start, uint64_t size, Value value) {
    if (size == 0 || size > UINT64_MAX - start) return;
    const auto next = starts_.upper_bound(start + size);
    const Value following = std::prev(next)->second;
    while (next != starts_.begin() && std::prev(next)->first >= start) {
      starts_.erase(std::prev(next));
    }
    if (start == 0 || std::prev(next)->second != value) starts_.emplace_hint(next, start, value);
    if (following != value) starts_.emplace_hint(next, start + size, following);
  }

 private:
  // Neighbours differ.
  std::map<uint64_t, Value> starts_;
};

}  // namespace cudatap::check
