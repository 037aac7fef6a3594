// Whose types two counterparts are read with, where the runs know different things of them.
#pragma once

#include "cmd/types/field.h"

namespace cudatap::diff {

// Whether `variable` has no type, and its counterpart has one that could be its own.
inline bool could_borrow(const types::Variable& variable, const types::Variable& counterpart) {
  return !variable.is_typed() && counterpart.is_typed() && variable.size == counterpart.size;
}

// The bits of a byte that are data in either. A struct may have gained a member in its padding.
inline uint8_t data_bits(const types::Value& a, const types::Value& b, uint32_t at) {
  return a.variable.data_bits(at) | b.variable.data_bits(at);
}

}  // namespace cudatap::diff
