// Cuts a JSON document into values as it streams in, from a file or a pipe. It finds where a value
// ends, and leaves the parsing to others.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "common/base/error.h"

namespace cudatap::input {
class TextFile;
}

namespace cudatap::run_file {

// The document ended inside a value, or where one was due.
class Truncated : public Error {
 public:
  using Error::Error;
};

// Views that it returns last until the next call, and may be read kPadding bytes past their end.
// A merge conflict, and text that is past a limit, throw input::Refusal.
class JsonSplitter {
 public:
  static constexpr size_t kPadding = 64;
  // Of a record, or of another member of the document. Real ones reach 8.
  static constexpr size_t kDeepestNesting = 64;

  explicit JsonSplitter(input::TextFile& file);

  void skip(size_t size) { position_ += size; }

  // These pass over white space first.
  bool at_end();
  bool take(char punctuation);
  void expect(char punctuation);
  std::string_view take_value();

  // The rest of the line without its comma, if it looks like one object; else empty. Finding a line
  // break is many times faster than matching brackets. The caller skips the text if it parses.
  std::string_view peek_object_line();

  // Where the last value or punctuation started, from 1.
  uint64_t line() const { return line_; }

 private:
  std::string_view unread() const { return {buffer_.data() + position_, end_ - position_}; }
  bool read_more();
  void check_for_conflict(size_t ahead);
  [[noreturn]] void refuse_past_limit(std::string_view what) const;

  input::TextFile& file_;
  std::vector<char> buffer_;
  size_t position_ = 0;
  size_t end_ = 0;
  // The buffer has no line worth a look that starts before this.
  size_t next_line_ = 0;
  uint64_t line_ = 1;
  uint64_t lines_in_last_value_ = 0;
};

}  // namespace cudatap::run_file
