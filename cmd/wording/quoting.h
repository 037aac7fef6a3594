// Text that a shell or glob() is to take as it is.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

namespace cudatap {

// As one word, in single quotes.
inline std::string quoted_for_shell(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + '\'';
}

// The same, but a word that no shell reads anything into stays as it is.
inline std::string quoted_where_needed(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
  const bool is_plain = !text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos;
  return is_plain ? std::string(text) : quoted_for_shell(text);
}

inline std::string quoted_for_glob(std::string_view text) {
  std::string quoted;
  for (const char c : text) quoted.append(std::strchr("*?[\\", c) != nullptr ? "\\" : "") += c;
  return quoted;
}

}  // namespace cudatap
