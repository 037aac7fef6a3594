// Whose types two counterparts are read with, where the runs know different things of them.
#pragma once

#include <vector>

#include "cmd/types/field.h"
#include "cmd/types/typed_run.h"

namespace cudatap::diff {

// Whether `variable` has no type, and its counterpart has one that could be its own.
inline bool could_borrow(const types::Variable& variable, const types::Variable& counterpart) {
  return !variable.is_typed() && counterpart.is_typed() && variable.size == counterpart.size;
}

// `variable` in its own place, with the name and the type of a counterpart that it could borrow.
types::Variable with_type_of(const types::Variable& variable, const types::Variable& counterpart);

// A run's variables, where the untyped ones have the type of a namesake in the other run. That need
// not be their counterpart, so these serve only to align launches.
struct LikelyVariables {
  LikelyVariables(const types::TypedRun& own, const types::TypedRun& other);

  // By kernel, and by module.
  std::vector<std::vector<types::Variable>> arguments;
  std::vector<std::vector<types::Variable>> constants;
};

// The bits of a byte that are data in either. A struct may have gained a member in its padding.
inline uint8_t data_bits(const types::Value& a, const types::Value& b, uint32_t at) {
  return a.variable.data_bits(at) | b.variable.data_bits(at);
}

}  // namespace cudatap::diff
