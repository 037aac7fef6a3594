#include "cmd/types/scalar.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "common/base/hex.h"

namespace cudatap::types {
namespace {

template <class T>
T load(Bytes bytes) {
  T value{};
  if (!bytes.empty()) std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

std::string format_bits(Bytes bytes) {
  const ByteBuffer reversed(bytes.rbegin(), bytes.rend());
  return fmt::format("0x{}", to_hex(reversed));
}

std::string format_integer(Bytes bytes, bool is_signed) {
  auto magnitude = load<__uint128_t>(bytes);
  const bool negative = is_signed && std::to_integer<int>(bytes.back()) >= 0x80;
  if (negative) magnitude = (~magnitude & (~__uint128_t{0} >> (128 - 8 * bytes.size()))) + 1;
  std::string digits;
  do {
    digits += static_cast<char>('0' + magnitude % 10);
    magnitude /= 10;
  } while (magnitude != 0);
  if (negative) digits += '-';
  return {digits.rbegin(), digits.rend()};
}

template <class Float>
std::string format_float(Float value, Bytes bytes) {
  if (std::isnan(value)) return fmt::format("nan({})", format_bits(bytes));
  return value == 0 && std::signbit(value) ? "-0.0" : fmt::format("{}", value);
}

// The two 16-bit formats differ only in where the exponent ends.
std::string format_float16(Bytes bytes, int fraction_bits) {
  const int exponents = 1 << (15 - fraction_bits);
  const auto magnitude_of = [&](int bits) {
    const int exponent = bits >> fraction_bits;
    const int fraction = (bits & ((1 << fraction_bits) - 1)) | (exponent > 0) << fraction_bits;
    return std::ldexp(fraction, std::max(exponent, 1) - (exponents / 2 - 1) - fraction_bits);
  };
  const int bits = load<uint16_t>(bytes) & 0x7fff;
  const double sign = load<int16_t>(bytes) < 0 ? -1 : 1;
  const int infinity = (exponents - 1) << fraction_bits;
  if (bits >= infinity) return format_float(bits == infinity ? sign * HUGE_VAL : NAN, bytes);
  if (bits == 0) return format_float(sign * 0.0, bytes);
  const double exact = magnitude_of(bits);
  const double low = (magnitude_of(bits - 1) + exact) / 2;
  const double high = (magnitude_of(bits + 1) + exact) / 2;
  for (int digits = 1;; ++digits) {
    const double rounded = std::strtod(fmt::format("{:.{}g}", exact, digits).c_str(), nullptr);
    if (rounded > low && rounded < high) return format_float(sign * rounded, bytes);
  }
}

bool is_everyday(double value) {
  return std::abs(value) >= 1e-20 && std::abs(value) <= 1e20;
}

bool is_small(int64_t value) {
  constexpr int64_t kLimit = int64_t{1} << 24;
  return value > -kLimit && value <= kLimit;
}

// People write constants with few digits, and unrelated bits rarely print that way.
bool is_round_double(Bytes bytes) {
  const auto value = load<double>(bytes);
  return is_everyday(value) && std::strtod(fmt::format("{:.9g}", value).c_str(), nullptr) == value;
}

std::string readings_of_word(Bytes value, uint32_t at) {
  const Bytes word = value.subspan(at, 4);
  const auto real = load<float>(word);
  if (load<int32_t>(word) == 0) return "as int or float 0";
  if (is_small(load<int32_t>(word))) return fmt::format("as int {}", load<int32_t>(word));
  const bool is_special = !std::isfinite(real) || real == 0;
  std::string readings = is_everyday(real) || is_special
                             ? fmt::format("as float {}", format_float(real, word))
                             : fmt::format("as int {}", load<int32_t>(word));
  if (at % 8 == 4 && is_round_double(value.subspan(at - 4, 8))) {
    readings +=
        fmt::format(", or the upper half of double {}", load<double>(value.subspan(at - 4)));
  }
  return readings;
}

}  // namespace

std::string format_scalar(Encoding encoding, Bytes bytes) {
  switch (encoding) {
    case Encoding::signed_integer:
    case Encoding::unsigned_integer:
      return format_integer(bytes, encoding == Encoding::signed_integer);
    case Encoding::boolean:
      if (load<uint8_t>(bytes) > 1) return fmt::format("true ({})", format_bits(bytes));
      return load<uint8_t>(bytes) == 1 ? "true" : "false";
    case Encoding::float16:
      return format_float16(bytes, 10);
    case Encoding::bfloat16:
      return format_float16(bytes, 7);
    case Encoding::float32:
      return format_float(load<float>(bytes), bytes);
    case Encoding::float64:
      return format_float(load<double>(bytes), bytes);
    case Encoding::pointer:
    case Encoding::opaque:
      break;
  }
  return format_bits(bytes);
}

bool looks_like_double(Bytes bytes) {
  const bool low_half_is_plausible =
      is_small(load<int32_t>(bytes)) || is_everyday(load<float>(bytes));
  return is_everyday(load<double>(bytes)) && (!low_half_is_plausible || is_round_double(bytes));
}

std::string format_untyped(Bytes value, uint32_t at, uint32_t size) {
  const Bytes bytes = value.subspan(at, size);
  std::string readings;
  if (size == 4) {
    readings = readings_of_word(value, at);
  } else if (size == 8 && looks_like_double(bytes)) {
    readings = fmt::format("as double {}", load<double>(bytes));
  } else {
    readings = fmt::format("as int{} {}", size * 8, format_integer(bytes, true));
  }
  return fmt::format("{} ({})", format_bits(bytes), readings);
}

}  // namespace cudatap::types
