// Splits PTX into tokens, leaving out comments and line information.
#pragma once

#include <string_view>

namespace cudatap {

// A token is a name, a number, a dotted word (`ld.const.f32` is three tokens), a string with its
// quotes, or one other character. It is a view into the text, and empty at the end.
class PtxTokens {
 public:
  explicit PtxTokens(std::string_view text) : rest_(text) {}

  // Throws Error at a comment or string that never ends.
  std::string_view next();
  std::string_view peek() const { return PtxTokens(*this).next(); }
  // Takes the next token only if it is `token`.
  bool accept(std::string_view token);

  const char* position() const { return rest_.data(); }

 private:
  std::string_view next_raw();
  bool accept_raw(std::string_view token);
  void skip_space();
  void skip_location();
  void skip_file();

  std::string_view rest_;
};

// An identifier, as opposed to a register, a directive, a number or punctuation.
bool is_ptx_name(std::string_view token);

// Every PTX module opens with .version.
bool starts_like_ptx(std::string_view text);

}  // namespace cudatap
