// A place in the tokens of a signature, and the error that points at one.
#pragma once

#include "cmd/declarations/tokens.h"
#include "common/base/error.h"

namespace cudatap::declarations {

// The message is the cause alone.
class Refusal : public Error {
 public:
  Refusal(const char* place, const std::string& cause) : Error(cause), place_(place) {}
  Refusal(const Token& token, const std::string& cause) : Refusal(token.text.data(), cause) {}
  // In the text that was tokenized, or at its end.
  const char* place() const { return place_; }

 private:
  const char* place_;
};

// "`name`", cut short if it is long.
std::string in_backticks(std::string_view text);

class Cursor {
 public:
  // `end` is where an error about missing tokens points if there are none at all.
  explicit Cursor(Tokens tokens, const char* end = nullptr);

  bool done() const { return rest_.empty(); }
  Tokens rest() const { return rest_; }
  // Past the end there is a token without text.
  const Token& peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : end_; }
  // What was taken since this cursor stood where `earlier` stands.
  Tokens since(const Cursor& earlier) const;

  const Token& take();
  Tokens take(size_t count);
  bool accept(std::string_view text);
  void expect(std::string_view text);
  void expect_end() const;
  const Token& take_name();
  // Takes the '(', '[', '{' or '<' that is next, up to what closes it. Gives what is inside.
  Cursor take_brackets();
  // Takes a token, or a name with its template arguments, or brackets with all that is inside.
  void take_piece();
  // Takes all up to a ',' or ';' outside brackets, or to the end.
  Cursor take_initializer();
  void skip_statement();

  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  Tokens rest_;
  Token end_;
};

// The arguments of a template, from between its angle brackets.
std::vector<Tokens> split_arguments(Cursor list);

}  // namespace cudatap::declarations
