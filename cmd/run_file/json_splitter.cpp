#include "cmd/run_file/json_splitter.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

namespace cudatap::run_file {
namespace {

// Small enough to stay in the processor's cache between the read and the parse.
constexpr size_t kFirstBufferSize = size_t{256} << 10;
// The largest real record, a whole constant bank, takes 128 KB.
constexpr size_t kLargestValue = size_t{64} << 20;

bool is_space(char c) {
  return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

}  // namespace

JsonSplitter::JsonSplitter(const File& file) : file_(file), buffer_(kFirstBufferSize + kPadding) {}

bool JsonSplitter::read_more() {
  std::memmove(buffer_.data(), buffer_.data() + position_, end_ - position_);
  end_ -= position_;
  next_line_ -= std::min(next_line_, position_);
  position_ = 0;
  if (end_ == buffer_.size() - kPadding) {
    if (end_ >= kLargestValue) throw Error("a value starts here and does not end within 64 MB");
    buffer_.resize(end_ * 2 + kPadding);
  }
  for (;;) {
    const ssize_t got = read(file_.fd(), buffer_.data() + end_, buffer_.size() - kPadding - end_);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw SystemError("cannot read " + file_.path());
    end_ += got;
    return got > 0;
  }
}

std::string_view JsonSplitter::peek(size_t size) {
  while (unread().size() < size && read_more()) {
  }
  return unread().substr(0, size);
}

bool JsonSplitter::at_end() {
  line_ += std::exchange(lines_in_last_value_, 0);
  do {
    for (; position_ < end_; ++position_) {
      if (!is_space(buffer_[position_])) return false;
      if (buffer_[position_] == '\n') ++line_;
    }
  } while (read_more());
  return true;
}

bool JsonSplitter::take(char punctuation) {
  if (at_end()) throw Truncated("it ends in the middle of the run");
  if (buffer_[position_] != punctuation) return false;
  ++position_;
  return true;
}

void JsonSplitter::expect(char punctuation) {
  if (!take(punctuation)) throw Error(std::string("expected '") + punctuation + "'");
}

std::string_view JsonSplitter::take_value() {
  if (at_end()) throw Truncated("it ends in the middle of the run");
  size_t size = 0;
  size_t depth = 0;
  bool in_string = false;
  bool escaped = false;
  for (;; ++size) {
    if (position_ + size == end_ && !read_more()) {
      throw Truncated("it ends in the middle of a value");
    }
    const char c = buffer_[position_ + size];
    if (in_string) {
      if (c == '\n') throw Error("a string has no closing quote");
      in_string = escaped || c != '"';
      escaped = !escaped && c == '\\';
    } else if (depth == 0 && (c == ',' || c == ':' || c == '}' || c == ']' || is_space(c))) {
      break;
    } else if (c == '"') {
      in_string = true;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (c == '}' || c == ']') {
      --depth;
    } else if (c == '\n') {
      ++lines_in_last_value_;
    }
  }
  if (size == 0) throw Error("expected a value");
  const std::string_view value = unread().substr(0, size);
  position_ += size;
  return value;
}

std::string_view JsonSplitter::peek_object_line() {
  if (at_end() || position_ < next_line_) return {};
  const size_t size = unread().find('\n');
  // A line of many records is searched once, not once for each.
  next_line_ = size == std::string_view::npos ? end_ : position_ + size;
  if (size == std::string_view::npos) return {};
  std::string_view text = unread().substr(0, size);
  while (is_space(text.back())) text.remove_suffix(1);
  if (text.ends_with(',')) text.remove_suffix(1);
  return text.starts_with('{') && text.ends_with('}') ? text : std::string_view();
}

}  // namespace cudatap::run_file
