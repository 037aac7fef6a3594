// As much of the preprocessor as can be done without knowing the build: simple macros and guards.
#pragma once

#include <map>

#include "cmd/declarations/tokens.h"

namespace cudatap::declarations {

class Preprocessor {
 public:
  // Expands the macros without parameters, those of earlier texts too. Of the directives, only
  // conditions with an unknown outcome remain, since they do no harm in a function's body.
  // Throws Refusal.
  std::vector<Token> tokens_of(std::string_view text);

 private:
  // Whether the directive remains. `next` is the token after it, or null.
  bool obey(const Token& directive, const Token* next);
  void expand(const Token& token);

  std::map<std::string_view, std::vector<Token>> macros_;
  // For each open `#if`, whether it is known to hold.
  std::vector<bool> conditions_;
  std::vector<std::string_view> expanding_;
  size_t expansions_ = 0;
  std::vector<Token> output_;
};

}  // namespace cudatap::declarations
