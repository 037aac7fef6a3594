// Cuts a JSON document into values as it streams in, from a file or a pipe. It finds where a value
// ends, and leaves the parsing to others.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "common/base/error.h"
#include "common/base/file.h"

namespace cudatap::run_file {

// The document ended inside a value, or where one was due.
class Truncated : public Error {
 public:
  using Error::Error;
};

// Views that it returns last until the next call, and may be read kPadding bytes past their end.
class JsonSplitter {
 public:
  static constexpr size_t kPadding = 64;

  explicit JsonSplitter(const File& file);

  // The next `size` bytes, or fewer at the end, without taking them.
  std::string_view peek(size_t size);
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

  const File& file_;
  std::vector<char> buffer_;
  size_t position_ = 0;
  size_t end_ = 0;
  // The buffer has no line worth a look that starts before this.
  size_t next_line_ = 0;
  uint64_t line_ = 1;
  uint64_t lines_in_last_value_ = 0;
};

}  // namespace cudatap::run_file
