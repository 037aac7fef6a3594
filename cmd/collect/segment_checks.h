// Checks on what a segment's record holds. The program may have written over it.
#pragma once

#include <optional>
#include <string>

#include "common/base/error.h"
#include "common/format/kinds.h"

namespace cudatap {

[[noreturn]] inline void damaged_segment(const char* how) {
  throw Error(std::string("a segment is damaged: ") + how);
}

inline void check_range(uint64_t address, uint64_t size) {
  if (size > UINT64_MAX - address) damaged_segment("a range of memory has no end");
}

template <class Known>
auto& defined(Known& known, uint32_t id) {
  if (id >= known.size()) damaged_segment("a record refers to one that is not there");
  return known[id];
}

template <class Enum>
Enum checked(Enum value) {
  if (static_cast<size_t>(value) >= kNames<Enum>.size()) {
    damaged_segment("a record has an unknown kind");
  }
  return value;
}

template <class Number>
std::optional<Number> unless_zero(Number number) {
  return number != 0 ? std::optional(number) : std::nullopt;
}

}  // namespace cudatap
