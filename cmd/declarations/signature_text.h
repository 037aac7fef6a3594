// The text of one --signature, and errors that point into it.
#pragma once

#include "cmd/declarations/cursor.h"

namespace cudatap::declarations {

class SignatureText {
 public:
  // `argument` is the text, or @FILE. Throws Error.
  explicit SignatureText(const std::string& argument);
  // Tokens point into it.
  SignatureText(const SignatureText&) = delete;
  SignatureText& operator=(const SignatureText&) = delete;

  std::string_view text() const { return text_; }
  bool holds(const char* place) const;
  // The cause, and under it the line with a caret.
  std::string explain(const Refusal& refusal) const;

 private:
  // Empty unless it is a file's.
  std::string path_;
  std::string text_;
};

}  // namespace cudatap::declarations
