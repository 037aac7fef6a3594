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
    const Value following = at(start + size);
    starts_.erase(starts_.lower_bound(start), starts_.upper_bound(start + size));
    if (start == 0 || at(start) != value) starts_.emplace(start, value);
    if (following != value) starts_.emplace(start + size, following);
  }

 private:
  // Neighbours differ.
  std::map<uint64_t, Value> starts_;
};

}  // namespace cudatap::check
