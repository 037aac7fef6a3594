// C++ source as tokens, and the brackets and attributes that a reader steps over.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cmd/declarations/spelling.h"

namespace cudatap::declarations {

struct Token {
  enum class Kind : uint8_t { word, number, quoted, symbol, directive, open_comment };

  Kind kind = Kind::symbol;
  // From 1.
  uint32_t line = 0;
  // A part of the source. A directive is one token, from its '#' to its end. ">>" and ">=" are two.
  std::string_view text;

  bool is_word() const { return kind == Kind::word; }
  bool is(std::string_view wanted) const { return text == wanted; }
  bool is_any(std::initializer_list<std::string_view> wanted) const;
};

using Tokens = std::span<const Token>;

// Takes any bytes. Comments are left out, but for one that never ends.
std::vector<Token> tokenize(std::string_view source);

// The tokens after the '#'.
std::vector<Token> tokenize_directive(const Token& directive);

// Whether the tokens of a `#define` give the macro parameters.
bool defines_parameters(Tokens directive);

// "const Pair<int, float>*"
std::string spelling_of(Tokens tokens);

// Past the bracket that closes the '(', '[' or '{' at `open`. kNowhere if none does.
size_t past_brackets(Tokens tokens, size_t open);

// Past the '>' that closes the '<' at `open`. kNowhere if none does.
size_t past_angles(Tokens tokens, size_t open);

// Past the token at `at`, with the brackets or template arguments that it opens, or kNowhere.
size_t past_piece(Tokens tokens, size_t at);

// Past the attribute at `at`, such as `[[nodiscard]]` or `__launch_bounds__(256)`. Else `at`.
size_t past_attribute(Tokens tokens, size_t at);

// Whether the '(' at `open` is that of `(*name)`, `(&name)` or `(Class::*name)`.
bool opens_declarator(Tokens tokens, size_t open);

// `const`, `__restrict__` and the other words that do not change a layout.
bool is_qualifier(const Token& token);

// Whether it has letters and all are capitals, as in a macro's name.
bool is_in_capitals(std::string_view word);

}  // namespace cudatap::declarations
