#include "cmd/declarations/integer.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "cmd/declarations/cursor.h"

namespace cudatap::declarations {
namespace {

// Only its type counts.
Integer common_type(Integer a, Integer b) {
  if (a.size != b.size) return a.size > b.size ? a : b;
  return {0, a.size, a.is_unsigned || b.is_unsigned};
}

Integer in_type_of(Integer type, __int128 value) {
  return converted(value, type.size, type.is_unsigned);
}

int take_base(std::string& digits) {
  if (digits.size() < 2 || digits[0] != '0') return 10;
  const size_t prefix = std::string_view("xXbB").find(digits[1]);
  if (prefix == kNowhere) return 8;
  digits.erase(0, 2);
  return prefix < 2 ? 16 : 2;
}

std::optional<bool> compared(std::string_view operation, __int128 a, __int128 b) {
  if (operation == "<") return a < b;
  if (operation == ">") return a > b;
  if (operation == "<=") return a <= b;
  if (operation == ">=") return a >= b;
  if (operation == "==") return a == b;
  if (operation == "!=") return a != b;
  if (operation == "&&") return a != 0 && b != 0;
  if (operation == "||") return a != 0 || b != 0;
  return std::nullopt;
}

__int128 computed(char operation, __int128 a, __int128 b) {
  switch (operation) {
    case '+':
      return a + b;
    case '-':
      return a - b;
    case '*':
      return static_cast<__int128>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b));
    case '/':
      return a / b;
    case '%':
      return a % b;
    case '&':
      return a & b;
    case '|':
      return a | b;
    default:
      return a ^ b;
  }
}

}  // namespace

Integer converted(__int128 value, uint32_t size, bool is_unsigned) {
  const __int128 range = __int128{1} << (size * 8);
  value &= range - 1;
  if (!is_unsigned && value >= range / 2) value -= range;
  return {value, std::max(size, 4U), is_unsigned && size >= 4};
}

Integer literal_value(const Token& literal) {
  const std::string_view text = literal.text;
  if (text.size() == 3 && text[0] == '\'' && text[2] == '\'') return converted(text[1], 1, false);
  std::string digits(text);
  if (literal.kind == Token::Kind::number) std::erase(digits, '\'');
  const int base = take_base(digits);
  uint64_t value = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  const std::string_view suffix = std::string_view(digits).substr(end - digits.data());
  if (error != std::errc() || suffix.find_first_not_of("uUlL") != kNowhere) {
    throw Refusal(literal, "expected an integer, not " + in_backticks(text));
  }
  const bool is_unsigned = suffix.find_first_of("uU") != kNowhere;
  if (suffix.find_first_of("lL") == kNowhere) {
    if (!is_unsigned && value <= INT32_MAX) return {value};
    if ((is_unsigned || base != 10) && value <= UINT32_MAX) return {value, 4, true};
  }
  return {value, 8, is_unsigned || value > INT64_MAX};
}

Integer apply_unary(const Token& symbol, Integer operand) {
  if (symbol.is("!")) return {operand.value == 0};
  if (symbol.is("~")) return in_type_of(operand, ~operand.value);
  return symbol.is("-") ? in_type_of(operand, -operand.value) : operand;
}

Integer apply_binary(const Token& symbol, std::string_view operation, Integer left, Integer right) {
  if (operation == "<<" || operation == ">>") {
    if (right.value < 0 || right.value >= left.size * 8) {
      throw Refusal(symbol, "this shifts by more bits than there are");
    }
    const int count = static_cast<int>(right.value);
    return in_type_of(left, operation == "<<" ? left.value << count : left.value >> count);
  }
  const Integer type = common_type(left, right);
  const __int128 a = in_type_of(type, left.value).value;
  const __int128 b = in_type_of(type, right.value).value;
  if (const std::optional<bool> truth = compared(operation, a, b)) return {*truth};
  if (b == 0 && (operation == "/" || operation == "%")) throw Refusal(symbol, "this divides by 0");
  return in_type_of(type, computed(operation[0], a, b));
}

Integer choose(Integer condition, Integer yes, Integer no) {
  return in_type_of(common_type(yes, no), condition.value != 0 ? yes.value : no.value);
}

int precedence_of(std::string_view operation) {
  static const std::vector<std::vector<std::string_view>> levels = {
      {"||"},       {"&&"},     {"|"},          {"^"}, {"&"}, {"==", "!="}, {"<", ">", "<=", ">="},
      {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}};
  const auto level = std::ranges::find_if(levels, [&](const auto& operations) {
    return std::ranges::count(operations, operation) > 0;
  });
  return level == levels.end() ? 0 : static_cast<int>(level - levels.begin()) + 1;
}

}  // namespace cudatap::declarations
