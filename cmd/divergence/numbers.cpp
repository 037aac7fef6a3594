#include "cmd/divergence/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "cmd/types/scalar.h"
#include "cmd/types/ulps.h"

namespace cudatap::divergence {
namespace {

using run::TypeKind;

template <class Operation, class... Bits>
uint64_t on_reals(uint32_t size, Operation operation, Bits... bits) {
  if (size == sizeof(double)) {
    return std::bit_cast<uint64_t>(operation(std::bit_cast<double>(bits)...));
  }
  return std::bit_cast<uint32_t>(operation(std::bit_cast<float>(static_cast<uint32_t>(bits))...));
}

}  // namespace

bool is_real(TypeKind kind) {
  return kind >= TypeKind::float16 && kind <= TypeKind::float64;
}

uint32_t size_of_real(TypeKind kind) {
  if (kind == TypeKind::float64) return sizeof(double);
  return kind == TypeKind::float32 ? sizeof(float) : sizeof(uint16_t);
}

std::optional<uint64_t> ulps_between(const Number& a, const Number& b) {
  if (!is_real(a.kind) || a.kind != b.kind || a.size != b.size) return std::nullopt;
  const uint32_t size = size_of_real(a.kind);
  if (size > a.size) return std::nullopt;
  uint64_t most = 0;
  for (uint32_t at = 0; at < a.size; at += size) {
    const uint64_t x = a.bits >> 8 * at;
    const uint64_t y = b.bits >> 8 * at;
    for (const uint64_t bits : {x, y}) {
      if (!std::isfinite(*types::real_value(a.kind, bytes_of(bits).first(size)))) {
        return std::nullopt;
      }
    }
    most = std::max(most, types::ulps_apart(a.kind, size, x, y));
  }
  return most;
}

bool is_telling(uint64_t bits, uint32_t size) {
  constexpr int kLeastSpan = 16;
  if (size < sizeof(uint32_t)) return false;
  const auto span = [](uint64_t word) {
    return word == 0 ? 0 : 64 - std::countl_zero(word) - std::countr_zero(word);
  };
  const uint64_t negated = size == sizeof(uint64_t) ? -bits : static_cast<uint32_t>(-bits);
  return std::min(span(bits), span(negated)) > kLeastSpan;
}

uint64_t rounded_product(uint64_t a, uint64_t b, uint32_t size) {
  return on_reals(
      size, [](auto x, auto y) { return x * y; }, a, b);
}

uint64_t rounded_sum(uint64_t a, uint64_t b, uint32_t size) {
  return on_reals(
      size, [](auto x, auto y) { return x + y; }, a, b);
}

uint64_t fused_sum(uint64_t a, uint64_t b, uint64_t addend, uint32_t size) {
  return on_reals(
      size, [](auto x, auto y, auto z) { return std::fma(x, y, z); }, a, b, addend);
}

}  // namespace cudatap::divergence
