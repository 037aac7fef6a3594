#include "cmd/types/scalar.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "common/base/hex.h"

namespace cudatap::types {
namespace {

using run::TypeKind;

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

// `value` has the fewest digits that stand for `exact`. Filling them up with zeros would claim
// digits that it does not have: 65500 for the largest half, which is 65504.
template <class Float>
std::string format_digits(Float value, double exact) {
  std::string text = fmt::format("{}", value);
  if (text.find_first_of(".e") != std::string::npos) return text;
  std::string whole = fmt::format("{:.0f}", exact);
  if (whole == text) return text;
  std::array<char, 32> buffer{};
  char* end = std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::scientific).ptr;
  std::string scientific(buffer.begin(), end);
  return whole.size() <= scientific.size() ? whole : scientific;
}

template <class Float>
std::string format_float(Float value, Bytes bytes) {
  if (std::isnan(value)) return fmt::format("nan({})", format_bits(bytes));
  return value == 0 && std::signbit(value) ? "-0.0" : format_digits(value, value);
}

double magnitude_of(int bits, int exponent_bits, int fraction_bits) {
  const int exponent = bits >> fraction_bits;
  const int fraction = (bits & ((1 << fraction_bits) - 1)) | (exponent > 0) << fraction_bits;
  const int bias = (1 << (exponent_bits - 1)) - 1;
  return std::ldexp(fraction, std::max(exponent, 1) - bias - fraction_bits);
}

// The formats of 8 and 16 bits differ in where the exponent ends.
int fraction_bits_of(TypeKind kind) {
  return kind == TypeKind::float16       ? 10
         : kind == TypeKind::bfloat16    ? 7
         : kind == TypeKind::float8_e4m3 ? 3
                                         : 2;
}

double narrow_value(TypeKind kind, Bytes bytes) {
  const int width = static_cast<int>(bytes.size()) * 8 - 1;
  const int fraction_bits = fraction_bits_of(kind);
  const int all_ones = (1 << width) - 1;
  const int bits = load<uint16_t>(bytes) & all_ones;
  const double sign = bits == load<uint16_t>(bytes) ? 1 : -1;
  // E4M3 has no infinity, and one NaN of each sign.
  const int infinity = all_ones >> fraction_bits << fraction_bits;
  if (bits == all_ones) return NAN;
  if (kind != TypeKind::float8_e4m3 && bits >= infinity) {
    return bits == infinity ? sign * HUGE_VAL : NAN;
  }
  return sign * magnitude_of(bits, width - fraction_bits, fraction_bits);
}

std::string format_float16(TypeKind kind, Bytes bytes) {
  const int fraction_bits = fraction_bits_of(kind);
  const int exponent_bits = 15 - fraction_bits;
  const int bits = load<uint16_t>(bytes) & 0x7fff;
  const double value = narrow_value(kind, bytes);
  if (bits == 0 || !std::isfinite(value)) return format_float(value, bytes);
  const double exact = std::abs(value);
  const double low = (magnitude_of(bits - 1, exponent_bits, fraction_bits) + exact) / 2;
  const double high = (magnitude_of(bits + 1, exponent_bits, fraction_bits) + exact) / 2;
  for (int digits = 1;; ++digits) {
    const double rounded = std::strtod(fmt::format("{:.{}g}", exact, digits).c_str(), nullptr);
    if (rounded > low && rounded < high) return format_digits(std::copysign(rounded, value), value);
  }
}

std::string escaped(char character, char quote) {
  if (character == quote || character == '\\') return {'\\', character};
  if (character == '\n') return "\\n";
  if (character >= ' ' && character <= '~') return {character};
  return fmt::format("\\{:03o}", static_cast<uint8_t>(character));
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

bool is_round_float(float value) {
  return is_everyday(value) && std::strtof(fmt::format("{:.5g}", value).c_str(), nullptr) == value;
}

// Where Linux puts programs, their heaps, stacks and mappings.
bool looks_like_address(uint64_t word) {
  return word >= 0x5500'0000'0000 && word < 0x8000'0000'0000;
}

// "the lower half of a double such as 0.1", if one with up to three digits ends in `word`. By
// chance that holds for one word in 400,000.
std::string as_lower_half(Bytes word) {
  if (is_small(load<int32_t>(word)) || is_round_float(load<float>(word))) return "";
  for (const int limit : {10, 100, 1000}) {
    double scale = 1;
    for (int places = 1; places <= 10; ++places) {
      scale *= 10;
      for (int digits = limit / 10; digits < limit; ++digits) {
        const double candidate = digits / scale;
        if (static_cast<uint32_t>(std::bit_cast<uint64_t>(candidate)) == load<uint32_t>(word)) {
          return fmt::format("the lower half of a double such as {}", candidate);
        }
      }
    }
  }
  return "";
}

std::string readings_of_word(Bytes word) {
  const auto real = load<float>(word);
  const auto integer = load<int32_t>(word);
  if (integer == 0) return "as int or float 0";
  if (is_small(integer)) return fmt::format("as int {}", integer);
  const std::string as_float = format_float(real, word);
  if (!std::isfinite(real) || real == 0 || is_round_float(real)) return "as float " + as_float;
  return is_everyday(real) ? fmt::format("as float {} or int {}", as_float, integer)
                           : fmt::format("as int {} or float {}", integer, as_float);
}

std::string readings_of_upper_half(Bytes both) {
  if (is_round_double(both)) {
    return fmt::format(", or the upper half of double {}", load<double>(both));
  }
  if (!looks_like_address(load<uint64_t>(both))) return "";
  return fmt::format(", or the upper half of address {:#x}, which is in no known allocation",
                     load<uint64_t>(both));
}

}  // namespace

std::optional<double> real_value(TypeKind kind, Bytes bytes) {
  switch (kind) {
    case TypeKind::float8_e8m0:
      return load<uint8_t>(bytes) == 0xff ? NAN : std::ldexp(1.0, load<uint8_t>(bytes) - 127);
    case TypeKind::float8_e4m3:
    case TypeKind::float8_e5m2:
    case TypeKind::float16:
    case TypeKind::bfloat16:
      return narrow_value(kind, bytes);
    case TypeKind::float32:
      return load<float>(bytes);
    case TypeKind::float64:
      return load<double>(bytes);
    default:
      return std::nullopt;
  }
}

std::string format_scalar(TypeKind kind, Bytes bytes) {
  switch (kind) {
    case TypeKind::signed_integer:
    case TypeKind::unsigned_integer:
      return format_integer(bytes, kind == TypeKind::signed_integer);
    case TypeKind::character:
      return fmt::format("{} '{}'", format_integer(bytes, true), escaped(load<char>(bytes), '\''));
    case TypeKind::float8_e4m3:
    case TypeKind::float8_e5m2:
    case TypeKind::float8_e8m0:
      // With so few values, the exact one says more than the shortest: 448, and not 450.
      return format_float(real_value(kind, bytes).value_or(NAN), bytes);
    case TypeKind::boolean:
      if (load<uint8_t>(bytes) > 1) return fmt::format("true ({})", format_bits(bytes));
      return load<uint8_t>(bytes) == 1 ? "true" : "false";
    case TypeKind::float16:
    case TypeKind::bfloat16:
      return format_float16(kind, bytes);
    case TypeKind::float32:
      return format_float(load<float>(bytes), bytes);
    case TypeKind::float64:
      return format_float(load<double>(bytes), bytes);
    default:
      return format_bits(bytes);
  }
}

std::string format_enumeration(const run::Type& type, Bytes bytes) {
  const auto value = load<uint64_t>(bytes);
  std::string flags;
  uint64_t named = 0;
  // Three or more single bits, and nothing else, make a set of flags. 0, 1, 2 is just a list.
  size_t single_bits = 0;
  bool only_single_bits = true;
  for (const run::Enumerator& enumerator : type.enumerators) {
    if (enumerator.value == value) return enumerator.name;
    single_bits += std::has_single_bit(enumerator.value) ? 1 : 0;
    only_single_bits = only_single_bits && std::popcount(enumerator.value) <= 1;
    if ((enumerator.value & value & ~named) == 0) continue;
    flags += " | " + enumerator.name;
    named |= enumerator.value;
  }
  if (only_single_bits && single_bits >= 3 && value != 0 && named == value) {
    return '(' + flags.substr(3) + ')';
  }
  const TypeKind kind = type.element->kind;
  return format_integer(bytes, kind == TypeKind::signed_integer || kind == TypeKind::character);
}

std::string format_text(Bytes bytes) {
  const std::string_view all = as_text(bytes);
  std::string text = "\"";
  for (const char character : all.substr(0, all.find_last_not_of('\0') + 1)) {
    text += escaped(character, '"');
  }
  return text + '"';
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
    readings = readings_of_word(bytes);
    if (at % 8 == 4) readings += readings_of_upper_half(value.subspan(at - 4, 8));
  } else if (size == 8 && looks_like_double(bytes)) {
    readings = fmt::format("as double {}", load<double>(bytes));
  } else {
    readings = fmt::format("as int{} {}", size * 8, format_integer(bytes, true));
  }
  return fmt::format("{} ({})", format_bits(bytes), readings);
}

std::string format_lone_word(Bytes word) {
  const std::string half = as_lower_half(word);
  return fmt::format("{} ({}{}{})", format_bits(word), readings_of_word(word),
                     half.empty() ? "" : ", or ", half);
}

std::string doubt_about_float(Bytes word) {
  const std::string half = as_lower_half(word);
  return half.empty() ? half : fmt::format(" ({}, which is also {})", format_bits(word), half);
}

}  // namespace cudatap::types
