// How far two floating-point values may lie apart and still count as the same.
#pragma once

#include "cmd/types/field.h"

namespace cudatap::diff {

struct Tolerance {
  double relative = 0;
  double absolute = 0;

  bool is_set() const { return relative != 0 || absolute != 0; }
  // False unless both are finite.
  bool covers(double a, double b) const;
  // Whether `part`, which differs, is one finite number in both and within reach. A word with no
  // type is never taken for a number, and neither is one that a union gives several readings.
  bool covers(const types::Value& a, const types::Value& b, const types::Field& part) const;
};

}  // namespace cudatap::diff
