// Numbers from text, as the bits of a given type. Unlike a literal of C, which has a type of its
// own, they reach 128 bits and are rounded only once.
#pragma once

#include <optional>
#include <string_view>

#include "cmd/records/type.h"

namespace cudatap::assignments {

struct WholeNumber {
  __uint128_t magnitude = 0;
  bool is_negative = false;
  // How many it has, if it is written so. Else 0.
  size_t hexadecimal_digits = 0;
  // It is written in hexadecimal or binary, with no sign.
  bool is_bits = false;
};

// Decimal, 0x… or 0b…, with a sign and C's suffixes. Empty for anything else. Throws Error for what
// is too large, and for 010, which is 8 to some and 10 to others.
std::optional<WholeNumber> whole_number_in(std::string_view text);

// These throw Error unless the type has the value. `type_name` is for the message.

// The low `width` bits count. Bits may set the sign: 0xff is -1 in 8 of them.
__uint128_t integer_bits(const WholeNumber& number, uint32_t width, bool is_signed,
                         std::string_view type_name);

// The nearest value, and the even one of two. Also "inf", "nan", and "nan(0x7fc00001)" by its bits.
uint64_t real_bits(std::string_view text, const run::Type& type);

}  // namespace cudatap::assignments
