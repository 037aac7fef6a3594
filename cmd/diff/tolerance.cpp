#include "cmd/diff/tolerance.h"

#include <cmath>

#include "cmd/types/scalar.h"

namespace cudatap::diff {
namespace {

std::optional<double> finite_number(const types::Value& value, const types::Field& part) {
  const std::vector<types::Field> fields =
      fields_in(value, part.at, part.size, types::Grain::scalars);
  if (fields.size() != 1 || fields[0].type == nullptr || fields[0].at != part.at ||
      fields[0].type->kind != part.type->kind) {
    return std::nullopt;
  }
  const std::optional<double> number =
      types::real_value(part.type->kind, value.bytes().subspan(part.at, part.size));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

}  // namespace

bool Tolerance::covers(const types::Value& a, const types::Value& b,
                       const types::Field& part) const {
  if ((relative == 0 && absolute == 0) || part.type == nullptr) return false;
  const std::optional<double> x = finite_number(a, part);
  const std::optional<double> y = x ? finite_number(b, part) : std::nullopt;
  return x && y && std::abs(*x - *y) <= absolute + relative * std::abs(*x);
}

}  // namespace cudatap::diff
