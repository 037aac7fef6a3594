#include "cmd/assignments/numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdlib>

#include "cmd/types/scalar.h"
#include "common/base/error.h"

namespace cudatap::assignments {
namespace {

// How many digits `text` starts with.
size_t read_digits(std::string_view text, size_t base, __uint128_t& number) {
  size_t count = 0;
  for (; count < text.size(); ++count) {
    const size_t digit =
        std::string_view("0123456789abcdef", base)
            .find(static_cast<char>(std::tolower(static_cast<uint8_t>(text[count]))));
    if (digit == std::string_view::npos) break;
    if (__builtin_mul_overflow(number, base, &number) ||
        __builtin_add_overflow(number, digit, &number)) {
      throw Error(fmt::format("{} has more than 128 bits", text));
    }
  }
  return count;
}

double value_of_bits(uint64_t bits, const run::Type& type) {
  return types::real_value(type.kind, bytes_of(bits).first(type.size)).value();
}

// Of the two doubles around the number, the one whose last bit is set. That keeps a second
// rounding, to fewer bits, from taking it for a tie.
double rounded_to_odd(const std::string& text) {
  const auto rounded = [&](int direction) {
    const int usual = std::fegetround();
    std::fesetround(direction);
    const double value = std::strtod(text.c_str(), nullptr);
    std::fesetround(usual);
    return value;
  };
  const double below = rounded(FE_DOWNWARD);
  return std::bit_cast<uint64_t>(below) % 2 == 1 ? below : rounded(FE_UPWARD);
}

uint64_t sign_bit_of(const run::Type& type) {
  return type.kind == run::TypeKind::float8_e8m0 ? 0 : uint64_t{1} << (type.size * 8 - 1);
}

// Positive values rise with their bits, and the infinity and the NaNs come last.
template <class IsBelow>
uint64_t first_bits_not_below(const run::Type& type, const IsBelow& is_below) {
  uint64_t low = 0;
  for (uint64_t high = sign_bit_of(type) != 0 ? sign_bit_of(type) - 1 : UINT8_MAX; low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    if (is_below(value_of_bits(middle, type))) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

uint64_t first_not_finite(const run::Type& type) {
  return first_bits_not_below(type, [](double value) { return std::isfinite(value); });
}

// For the types of less than 64 bits. It may give bits that are not finite.
uint64_t nearest_bits(double magnitude, const run::Type& type) {
  const uint64_t above =
      first_bits_not_below(type, [=](double value) { return value < magnitude; });
  if (above == 0) return 0;
  const double low = value_of_bits(above - 1, type);
  double high = value_of_bits(above, type);
  if (!std::isfinite(high)) high = low + (low - value_of_bits(above - 2, type));
  const double middle = (low + high) / 2;
  return magnitude > middle || (magnitude == middle && above % 2 == 0) ? above : above - 1;
}

uint64_t nan_bits(std::string_view text, const run::Type& type) {
  if (text == "nan") {
    // The quiet one, with only the first bit of its fraction set.
    const uint64_t first = first_not_finite(type);
    return std::isnan(value_of_bits(first, type)) ? first : first | (first & -first) >> 1;
  }
  const std::optional<WholeNumber> bits =
      text.ends_with(')') ? whole_number_in(text.substr(4, text.size() - 5)) : std::nullopt;
  if (!bits || !bits->is_bits || bits->magnitude >> (type.size * 8) != 0 ||
      !std::isnan(value_of_bits(static_cast<uint64_t>(bits->magnitude), type))) {
    throw Error(fmt::format("{} does not give all the bits of a NaN of {}", text, type.name));
  }
  return static_cast<uint64_t>(bits->magnitude);
}

uint64_t magnitude_bits(std::string_view text, const run::Type& type) {
  const uint64_t limit = first_not_finite(type);
  if (text == "nan" || text.starts_with("nan(")) return nan_bits(text, type);
  if (text == "inf") {
    if (std::isinf(value_of_bits(limit, type))) return limit;
    throw Error(type.name + " has no infinity");
  }
  const bool is_float = text.ends_with('f') || text.ends_with('F');
  const std::string digits(text.substr(0, text.size() - (is_float ? 1 : 0)));
  const bool is_hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  if (is_float && is_hexadecimal && digits.find_first_of("pP") == std::string::npos) {
    throw Error(fmt::format(
        "the f of {} could be a digit or a suffix: give an exponent, as in 0x1.8p0", text));
  }
  char* end = nullptr;
  const double nearest = std::strtod(digits.c_str(), &end);
  if (digits.find_first_of("0123456789.") != 0 || *end != '\0') {
    throw Error(fmt::format("'{}' is not a number that {} takes", text, type.name));
  }
  const double exact = rounded_to_odd(digits);
  const double value = is_float ? std::strtof(digits.c_str(), nullptr)
                                : (type.size == sizeof(double) ? nearest : exact);
  const uint64_t bits =
      type.size == sizeof(double) ? std::bit_cast<uint64_t>(value) : nearest_bits(value, type);
  if (type.kind == run::TypeKind::float8_e8m0 && value_of_bits(bits, type) != value) {
    throw Error(fmt::format("{} has only the powers of two from 2^-127 to 2^127", type.name));
  }
  if (bits >= limit) throw Error(fmt::format("{} is too large for {}", text, type.name));
  if (exact != 0 && value_of_bits(bits, type) == 0) {
    throw Error(fmt::format("{} is so small that {} would make it 0", text, type.name));
  }
  return bits;
}

}  // namespace

std::optional<WholeNumber> whole_number_in(std::string_view text) {
  WholeNumber number{.is_negative = text.starts_with('-')};
  const bool has_sign = number.is_negative || text.starts_with('+');
  std::string_view rest = text.substr(has_sign ? 1 : 0);
  size_t base = 10;
  if (rest.starts_with("0x") || rest.starts_with("0X")) base = 16;
  if (rest.starts_with("0b") || rest.starts_with("0B")) base = 2;
  if (base != 10) rest.remove_prefix(2);
  if (rest.find_first_of(".pP") != std::string_view::npos) return std::nullopt;
  const size_t digits = read_digits(rest, base, number.magnitude);
  if (digits == 0 || rest.find_first_not_of("uUlL", digits) != std::string_view::npos) {
    return std::nullopt;
  }
  if (base == 10 && digits > 1 && rest[0] == '0') {
    throw Error(
        fmt::format("{} is octal in C: leave out the leading 0, or write it with 0x", text));
  }
  number.is_bits = base != 10 && !has_sign;
  if (base == 16 && !has_sign) number.hexadecimal_digits = digits;
  return number;
}

__uint128_t integer_bits(const WholeNumber& number, uint32_t width, bool is_signed,
                         std::string_view type_name) {
  const __uint128_t all = ~__uint128_t{0} >> (128 - width);
  const __uint128_t most = is_signed ? all >> 1 : all;
  const __uint128_t least = is_signed ? most + 1 : 0;
  if (number.magnitude > (number.is_negative ? least : (number.is_bits ? all : most))) {
    throw Error(fmt::format("{}{} is outside the range of {}, {}{} to {}",
                            number.is_negative ? "-" : "", number.magnitude, type_name,
                            is_signed ? "-" : "", least, most));
  }
  return number.is_negative ? -number.magnitude : number.magnitude;
}

uint64_t real_bits(std::string_view text, const run::Type& type) {
  const bool is_negative = text.starts_with('-');
  if (is_negative && sign_bit_of(type) == 0) throw Error(type.name + " has no sign");
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return magnitude_bits(text, type) | (is_negative ? sign_bit_of(type) : 0);
}

}  // namespace cudatap::assignments
