#include "cmd/declarations/spelling.h"

#include "common/base/trimmed.h"

namespace cudatap::declarations {
namespace {

// "* const" from "void (* const)(int)". Empty if `type` has no declarator in parentheses.
std::string_view inner_declarator(std::string_view type) {
  for (size_t open = 0; (open = find_outermost(type, "(")) != kNowhere;) {
    type.remove_prefix(open + 1);
    const size_t close = find_outermost(type, ")");
    if (close == kNowhere) break;
    const std::string_view inside = trimmed(type.substr(0, close));
    type = trimmed(type.substr(close + 1));
    if (type.starts_with('(') || type.starts_with('[')) return inside;
  }
  return {};
}

}  // namespace

bool is_word_character(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

size_t find_outermost(std::string_view text, std::string_view wanted) {
  int brackets = 0;
  int angles = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (brackets == 0 && angles == 0 && text.substr(i).starts_with(wanted)) return i;
    const char c = text[i];
    if (c == '(' || c == '[' || c == '{') ++brackets;
    if (c == ')' || c == ']' || c == '}') --brackets;
    // Within other brackets, these may be comparisons.
    if (brackets == 0 && c == '<') ++angles;
    if (brackets == 0 && c == '>') --angles;
  }
  return kNowhere;
}

std::vector<std::string_view> split_outermost(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const size_t end = find_outermost(text, separator);
    const std::string_view piece = trimmed(text.substr(0, end));
    if (!piece.empty()) pieces.push_back(piece);
    text.remove_prefix(end == kNowhere ? text.size() : end + separator.size());
  }
  return pieces;
}

size_t parameter_list_start(std::string_view text) {
  if (!text.ends_with(')')) return kNowhere;
  size_t depth = 0;
  for (size_t i = text.size(); i-- > 0;) {
    if (text[i] == ')') ++depth;
    if (text[i] == '(' && --depth == 0) return i;
  }
  return kNowhere;
}

std::vector<std::string_view> listed_parameters(std::string_view function) {
  const size_t start = parameter_list_start(function);
  if (start == kNowhere) return {};
  function.remove_suffix(1);
  return split_outermost(function.substr(start + 1), ",");
}

std::string_view without_qualifiers(std::string_view type) {
  for (size_t before = kNowhere; type.size() != before;) {
    before = type.size();
    type = trimmed(type);
    for (const std::string_view word :
         {"const", "volatile", "restrict", "__restrict", "__restrict__"}) {
      if (type.size() <= word.size()) continue;
      if (type.starts_with(word) && type[word.size()] == ' ') {
        type.remove_prefix(word.size());
      } else if (type.ends_with(word)) {
        const char previous = type[type.size() - word.size() - 1];
        if (!is_word_character(previous) && previous != ':') type.remove_suffix(word.size());
      }
    }
  }
  return type;
}

std::string_view without_arguments(std::string_view name) {
  return trimmed(name.substr(0, name.find('<')));
}

std::string_view last_name(std::string_view name) {
  const std::vector<std::string_view> parts = split_outermost(without_qualifiers(name), "::");
  return parts.empty() ? std::string_view() : without_arguments(parts.back());
}

bool spells_pointer(std::string_view type) {
  constexpr int kDeepestDeclarator = 16;
  for (int depth = 0; depth < kDeepestDeclarator && !type.empty(); ++depth) {
    type = without_qualifiers(type);
    if (type.ends_with('*') || type.ends_with('&')) return !type.ends_with("::*");
    if (!type.ends_with(')') && !type.ends_with(']') && !type.ends_with(" noexcept")) break;
    type = inner_declarator(type);
  }
  return false;
}

}  // namespace cudatap::declarations
