#include "cmd/diff/tolerance.h"

#include <cmath>

#include "cmd/types/scalar.h"

namespace cudatap::diff {
namespace {

std::optional<double> sole_number(const types::Value& value, const types::Field& part) {
  const std::vector<types::Field> fields =
      fields_in(value, part.at, part.size, types::Grain::scalars);
  if (fields.size() != 1 || fields[0].type == nullptr || fields[0].at != part.at ||
      fields[0].type->kind != part.type->kind) {
    return std::nullopt;
  }
  return types::real_value(part.type->kind, value.bytes().subspan(part.at, part.size));
}

}  // namespace

bool Tolerance::covers(double a, double b) const {
  return is_set() && std::isfinite(a) && std::isfinite(b) &&
         std::abs(a - b) <= absolute + relative * std::abs(a);
}

bool Tolerance::covers(const types::Value& a, const types::Value& b,
                       const types::Field& part) const {
  if (!is_set() || part.type == nullptr) return false;
  const std::optional<double> x = sole_number(a, part);
  const std::optional<double> y = x ? sole_number(b, part) : std::nullopt;
  return x && y && covers(*x, *y);
}

}  // namespace cudatap::diff
