#include "common/cubin/ptx_tokens.h"

#include <algorithm>

#include "common/base/error.h"

namespace cudatap {
namespace {

// <cctype> would depend on the program's locale.
bool starts_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

bool continues_name(char c) {
  return starts_name(c) || (c >= '0' && c <= '9');
}

bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r') || c == '\0';
}

size_t string_length(std::string_view text) {
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '"') return i + 1;
    if (text[i] == '\\') ++i;
  }
  throw Error("the PTX is damaged: a string never ends");
}

}  // namespace

void PtxTokens::skip_space() {
  while (!rest_.empty()) {
    if (is_space(rest_.front())) {
      rest_.remove_prefix(1);
    } else if (rest_.starts_with("//") || rest_.front() == '#') {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (rest_.starts_with("/*")) {
      const size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos) throw Error("the PTX is damaged: a comment never ends");
      rest_.remove_prefix(end + 2);
    } else {
      return;
    }
  }
}

std::string_view PtxTokens::next_raw() {
  skip_space();
  if (rest_.empty()) return rest_;
  const char first = rest_.front();
  size_t length = first == '"' ? string_length(rest_) : 1;
  if (continues_name(first) || first == '.' || first == '%') {
    while (length < rest_.size() && continues_name(rest_[length])) ++length;
  }
  const std::string_view token = rest_.substr(0, length);
  rest_.remove_prefix(length);
  return token;
}

bool PtxTokens::accept_raw(std::string_view token) {
  PtxTokens ahead = *this;
  if (ahead.next_raw() != token) return false;
  *this = ahead;
  return true;
}

// .loc FILE LINE COLUMN [, function_name LABEL [+ N]] [, inlined_at FILE LINE COLUMN]
void PtxTokens::skip_location() {
  const auto skip = [this](int count) {
    while (count-- > 0) next_raw();
  };
  skip(3);
  while (accept_raw(",")) {
    if (accept_raw("inlined_at")) {
      skip(3);
    } else {
      skip(2);
      if (accept_raw("+")) skip(1);
    }
  }
}

// .file INDEX "NAME" [, TIME, SIZE]
void PtxTokens::skip_file() {
  next_raw();
  next_raw();
  while (accept_raw(",")) next_raw();
}

std::string_view PtxTokens::next() {
  for (;;) {
    const std::string_view token = next_raw();
    if (token == ".loc") {
      skip_location();
    } else if (token == ".file") {
      skip_file();
    } else {
      return token;
    }
  }
}

bool PtxTokens::accept(std::string_view token) {
  PtxTokens ahead = *this;
  if (ahead.next() != token) return false;
  *this = ahead;
  return true;
}

bool is_ptx_name(std::string_view token) {
  return !token.empty() && starts_name(token.front());
}

bool starts_like_ptx(std::string_view text) {
  try {
    return PtxTokens(text).next() == ".version";
  } catch (const Error&) {
    return false;
  }
}

}  // namespace cudatap
