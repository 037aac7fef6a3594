// The reads and writes that may still be under way, by address.
#pragma once

#include <functional>
#include <map>

#include "cmd/ordering/clock.h"

namespace cudatap::ordering {

struct Access {
  enum class By : uint8_t { copy, memset, allocation, free, argument, constant };

  By by = By::copy;
  // What a kernel does through an argument is asked only when it matters, so this is false for it.
  bool writes = false;
  // Of a constant: the kernel reads it through an index, and perhaps it reads another.
  bool is_indexed = false;
  bool is_doubtful = false;
  // Of a transfer: it stands at a pointer below the transfer's bytes, which a kernel may reach from
  // there.
  bool is_beyond = false;
  // An argument's place in the parameter bank, or a constant's among its module's.
  uint32_t place = 0;
  // Of an argument. Another kernel may do something else through the same place.
  Id kernel = kNoId;
  // The innermost one around `start`, or kNoId.
  Id allocation = kNoId;
  Point work;
  size_t step = 0;
  // Bytes that it is sure to touch: the first row where there are gaps, and one for an argument.
  uint64_t start = 0;
  uint64_t size = 0;
  // Up to the end of its last row.
  uint64_t span = 0;

  bool is_kernel() const { return by >= By::argument; }
  bool overlaps(uint64_t other, uint64_t other_size) const {
    return other < start ? start - other < other_size : other - start < size;
  }
  bool covers(const Access& other) const {
    return start <= other.start && other.size <= size && other.start - start <= size - other.size;
  }
};

class Accesses {
 public:
  // It stands in for the same one earlier in its stream.
  void add(const Access& access);

  // Calls `is_spent` for each that overlaps the range, and forgets those for which it is true.
  // Returns how many it looked at.
  uint64_t visit(uint64_t start, uint64_t size, const std::function<bool(const Access&)>& is_spent);

 private:
  using ByStart = std::map<uint64_t, std::vector<Access>>;

  // By the number of bits in their size, which bounds how far back an overlapping one can start.
  std::map<int, ByStart> by_width_;
};

}  // namespace cudatap::ordering
