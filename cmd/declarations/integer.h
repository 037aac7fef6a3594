// The integers of constant expressions, with the widths and conversions of C++.
#pragma once

#include "cmd/declarations/tokens.h"

namespace cudatap::declarations {

struct Integer {
  // Within the range of its type.
  __int128 value = 0;
  // In bytes, and promoted: 4 or 8.
  uint32_t size = 4;
  bool is_unsigned = false;
};

// `value` in a type of `size` bytes, up to 8, and then promoted.
Integer converted(__int128 value, uint32_t size, bool is_unsigned);

// All of these throw Refusal.

// A number or a character.
Integer literal_value(const Token& literal);
Integer apply_unary(const Token& symbol, Integer operand);
// `symbol` is spelled `operation`, which is two tokens for ">>" and ">=".
Integer apply_binary(const Token& symbol, std::string_view operation, Integer left, Integer right);
// `condition ? yes : no`
Integer choose(Integer condition, Integer yes, Integer no);

// Higher for an operator that binds more tightly, and 0 for what is no binary operator.
int precedence_of(std::string_view operation);

}  // namespace cudatap::declarations
