#include "cmd/declarations/tokens.h"

#include <algorithm>

namespace cudatap::declarations {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

bool is_decimal_digit(char c) {
  return c >= '0' && c <= '9';
}

// Each of these gives the length of what starts `text`, or 0 if something else does.

size_t splice_length(std::string_view text) {
  if (text.starts_with("\\\n")) return 2;
  return text.starts_with("\\\r\n") ? 3 : 0;
}

// kNowhere if it never ends.
size_t comment_length(std::string_view text) {
  if (text.starts_with("/*")) {
    const size_t end = text.find("*/", 2);
    return end == kNowhere ? kNowhere : end + 2;
  }
  if (!text.starts_with("//")) return 0;
  size_t at = 2;
  while (at < text.size() && text[at] != '\n') {
    at += std::max<size_t>(splice_length(text.substr(at)), 1);
  }
  return at;
}

// It ends with its line at the latest, since the prose in an `#if 0` has lone apostrophes.
size_t quoted_length(std::string_view text) {
  if (text[0] != '"' && text[0] != '\'') return 0;
  size_t at = 1;
  while (at < text.size() && text[at] != '\n') {
    if (text[at] == text[0]) return at + 1;
    at += std::max<size_t>(splice_length(text.substr(at)), text[at] == '\\' ? 2 : 1);
  }
  return std::min(at, text.size());
}

size_t raw_string_length(std::string_view text) {
  constexpr size_t kLongestOpening = 20;
  for (const std::string_view prefix : {"R\"", "LR\"", "uR\"", "UR\"", "u8R\""}) {
    if (!text.starts_with(prefix)) continue;
    const size_t open = text.substr(0, kLongestOpening).find('(');
    if (open == kNowhere) break;
    std::string closing(text.substr(prefix.size(), open - prefix.size()));
    closing.insert(0, 1, ')').push_back('"');
    const size_t end = text.find(closing, open);
    return end == kNowhere ? text.size() : end + closing.size();
  }
  return 0;
}

size_t word_length(std::string_view text) {
  const bool is_number = is_decimal_digit(text[0]);
  size_t at = 0;
  while (at < text.size() &&
         (is_word_character(text[at]) || (is_number && (text[at] == '.' || text[at] == '\'')))) {
    ++at;
  }
  return at;
}

size_t directive_length(std::string_view text) {
  size_t at = 0;
  while (at < text.size() && text[at] != '\n') {
    const std::string_view rest = text.substr(at);
    const size_t comment = comment_length(rest);
    if (comment == kNowhere) break;
    at += std::max({splice_length(rest), comment, quoted_length(rest), size_t{1}});
  }
  return at;
}

size_t symbol_length(std::string_view text) {
  for (const std::string_view symbol : {"...", "::", "->", "<<", "<=", "==", "!=", "&&", "||"}) {
    if (text.starts_with(symbol)) return symbol.size();
  }
  return 1;
}

Token first_token(std::string_view text, uint32_t line, bool starts_line) {
  const auto token = [&](Token::Kind kind, size_t length) {
    return Token{kind, line, text.substr(0, length)};
  };
  if (text.starts_with("/*")) return token(Token::Kind::open_comment, kNowhere);
  if (starts_line && text[0] == '#') return token(Token::Kind::directive, directive_length(text));
  if (const size_t length = std::max(quoted_length(text), raw_string_length(text))) {
    return token(Token::Kind::quoted, length);
  }
  if (const size_t length = word_length(text)) {
    return token(is_decimal_digit(text[0]) ? Token::Kind::number : Token::Kind::word, length);
  }
  return token(Token::Kind::symbol, symbol_length(text));
}

size_t blank_length(std::string_view text) {
  if (std::string_view(" \t\r\n\f\v").find(text[0]) != kNowhere) return 1;
  const size_t comment = comment_length(text);
  return comment == kNowhere ? 0 : std::max(comment, splice_length(text));
}

}  // namespace

bool Token::is_any(std::initializer_list<std::string_view> wanted) const {
  return std::ranges::find(wanted, text) != wanted.end();
}

std::vector<Token> tokenize(std::string_view source) {
  if (source.starts_with(kByteOrderMark)) source.remove_prefix(kByteOrderMark.size());
  std::vector<Token> tokens;
  uint32_t line = 1;
  bool starts_line = true;
  while (!source.empty()) {
    size_t length = blank_length(source);
    if (length == 0) {
      tokens.push_back(first_token(source, line, starts_line));
      length = tokens.back().text.size();
      starts_line = false;
    }
    if (source[0] == '\n') starts_line = true;
    line += static_cast<uint32_t>(std::ranges::count(source.substr(0, length), '\n'));
    source.remove_prefix(length);
  }
  return tokens;
}

std::vector<Token> tokenize_directive(const Token& directive) {
  return tokenize(directive.text.substr(1));
}

bool defines_parameters(Tokens directive) {
  return directive.size() > 2 && directive[2].is("(") &&
         directive[2].text.begin() == directive[1].text.end();
}

std::string spelling_of(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) {
    const bool follows_type = !text.empty() && (is_word_character(text.back()) ||
                                                text.back() == '*' || text.back() == '>');
    if (text.ends_with(',') || (follows_type && is_word_character(token.text[0]))) text += ' ';
    text += token.text;
  }
  return text;
}

size_t past_brackets(Tokens tokens, size_t open) {
  constexpr std::string_view kOpening = "([{";
  constexpr std::string_view kClosing = ")]}";
  std::string awaited;
  for (size_t at = open; at < tokens.size(); ++at) {
    if (tokens[at].kind != Token::Kind::symbol) continue;
    const char c = tokens[at].text[0];
    if (const size_t which = kOpening.find(c); which != kNowhere) {
      awaited.push_back(kClosing[which]);
    } else if (kClosing.find(c) != kNowhere) {
      if (!awaited.ends_with(c)) break;
      awaited.pop_back();
      if (awaited.empty()) return at + 1;
    }
  }
  return kNowhere;
}

size_t past_angles(Tokens tokens, size_t open) {
  size_t depth = 0;
  for (size_t at = open; at < tokens.size();) {
    const Token& token = tokens[at];
    if (token.is_any({";", ")", "]", "}"})) break;
    if (token.is("<") && (at == open || tokens[at - 1].is_word())) ++depth;
    if (token.is(">") && --depth == 0) return at + 1;
    at = token.is_any({"(", "[", "{"}) ? past_brackets(tokens, at) : at + 1;
  }
  return kNowhere;
}

size_t past_piece(Tokens tokens, size_t at) {
  // Keeps a long row of comparisons from taking quadratic time.
  constexpr size_t kLongestArguments = 1024;
  if (tokens[at].is_any({"(", "[", "{"})) return past_brackets(tokens, at);
  if (!tokens[at].is("<") || at == 0 || !tokens[at - 1].is_word()) return at + 1;
  const size_t end = past_angles(tokens.first(std::min(tokens.size(), at + kLongestArguments)), at);
  if (end == kNowhere) return at + 1;
  // In `int a = b < c, int d = e > f` they are comparisons.
  const bool spans_entries = !tokens[at - 1].is("template") &&
                             std::ranges::any_of(tokens.subspan(at, end - at),
                                                 [](const Token& token) { return token.is("="); });
  return spans_entries ? at + 1 : end;
}

size_t past_attribute(Tokens tokens, size_t at) {
  if (at + 1 >= tokens.size()) return at;
  size_t end = kNowhere;
  if (tokens[at].is("[") && tokens[at + 1].is("[")) {
    end = past_brackets(tokens, at);
  } else if (tokens[at + 1].is("(") &&
             tokens[at].is_any({"__attribute__", "alignas", "_Alignas", "__align__",
                                "__builtin_align__", "__launch_bounds__", "__maxnreg__",
                                "__cluster_dims__", "__block_size__"})) {
    end = past_brackets(tokens, at + 1);
  }
  return end == kNowhere ? at : end;
}

bool opens_declarator(Tokens tokens, size_t open) {
  size_t at = open + 1;
  while (at + 1 < tokens.size() && tokens[at].is_word() && tokens[at + 1].is("::")) at += 2;
  return at < tokens.size() && tokens[at].is_any({"*", "&", "&&"});
}

bool is_qualifier(const Token& token) {
  return token.is_any({"const", "volatile", "restrict", "__restrict", "__restrict__",
                       "__grid_constant__", "register"});
}

bool is_in_capitals(std::string_view word) {
  return std::ranges::any_of(word, [](char c) { return c >= 'A' && c <= 'Z'; }) &&
         std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
}

}  // namespace cudatap::declarations
