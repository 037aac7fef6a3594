#include "cmd/run_reader/json_splitter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "cmd/input/forms.h"
#include "cmd/input/text_file.h"

namespace cudatap::run_file {
namespace {

// Small enough to stay in the processor's cache between the read and the parse.
constexpr size_t kFirstBufferSize = size_t{256} << 10;
// The largest real record, a capture of all of a GPU's memory, takes about 10 MB.
constexpr size_t kLargestValue = size_t{64} << 20;

bool is_space(char c) {
  return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

// Of '<', '=', '>' and '|', which JSON has only in strings.
bool may_start_conflict(char c) {
  return (c >= '<' && c <= '>') || c == '|';
}

}  // namespace

JsonSplitter::JsonSplitter(input::TextFile& file)
    : file_(file), buffer_(kFirstBufferSize + kPadding) {}

void JsonSplitter::refuse_past_limit(std::string_view what) const {
  throw input::Refusal(fmt::format("{} is past a limit at line {}: {}", file_.name(), line_, what));
}

bool JsonSplitter::read_more() {
  if (position_ != 0) std::memmove(buffer_.data(), buffer_.data() + position_, end_ - position_);
  end_ -= position_;
  next_line_ -= std::min(next_line_, position_);
  position_ = 0;
  const size_t capacity = buffer_.size() - kPadding;
  if (capacity - end_ < input::TextFile::kLeastRoom) {
    if (capacity >= kLargestValue) refuse_past_limit("a value does not end within 64 MiB");
    buffer_.resize(capacity * 2 + kPadding);
  }
  const size_t got = file_.read({buffer_.data() + end_, buffer_.size() - kPadding - end_});
  end_ += got;
  return got > 0;
}

void JsonSplitter::check_for_conflict(size_t ahead) {
  while (unread().size() < ahead + input::kConflictMarkSize && read_more()) {
  }
  if (!input::is_conflict_mark(unread().substr(ahead))) return;
  throw input::Refusal(
      fmt::format("{} {}. Two runs cannot be merged: take one side whole, or record it anew",
                  file_.name(), input::conflict_at(line_ + lines_in_last_value_)));
}

bool JsonSplitter::at_end() {
  line_ += std::exchange(lines_in_last_value_, 0);
  for (size_t passed = 0; passed <= kLargestValue; passed += end_) {
    for (; position_ < end_; ++position_) {
      const char c = buffer_[position_];
      if (c == '\n') {
        ++line_;
      } else if (!is_space(c)) {
        if (may_start_conflict(c)) check_for_conflict(0);
        return false;
      }
    }
    if (!read_more()) return true;
  }
  refuse_past_limit("white space does not end within 64 MiB");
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
      if (++depth > kDeepestNesting) refuse_past_limit("a value is nested more than 64 deep");
    } else if (c == '}' || c == ']') {
      --depth;
    } else if (c == '\n') {
      ++lines_in_last_value_;
    } else if (may_start_conflict(c)) {
      check_for_conflict(size);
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
