// Bounds-checked reads of foreign bytes. A read past the end throws Error.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>

#include "common/base/bytes.h"
#include "common/base/error.h"

namespace cudatap {

class CheckedReader {
 public:
  // `what` names the bytes in messages, and must outlive the reader.
  CheckedReader(Bytes bytes, const char* what) : bytes_(bytes), what_(what) {}

  Bytes slice(uint64_t offset, uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) {
      throw Error(std::string(what_) + " is damaged: " + std::to_string(size) +
                  " bytes at offset " + std::to_string(offset) + " lie past its end at " +
                  std::to_string(bytes_.size()));
    }
    return bytes_.subspan(offset, size);
  }

  template <class T>
  T at(uint64_t offset) const {
    static_assert(std::is_trivially_copyable_v<T>);
    T value;
    std::memcpy(&value, slice(offset, sizeof value).data(), sizeof value);
    return value;
  }

  // The NUL-terminated string that starts at `offset`.
  std::string_view string_at(uint64_t offset) const {
    slice(offset, 0);
    const std::string_view rest = as_text(bytes_.subspan(offset));
    const size_t end = rest.find('\0');
    if (end == std::string_view::npos) {
      throw Error(std::string(what_) + " is damaged: a string runs past its end");
    }
    return rest.substr(0, end);
  }

  // Sequential reads, from the start.
  Bytes take(uint64_t size) {
    const Bytes taken = slice(position_, size);
    position_ += size;
    return taken;
  }
  template <class T>
  T next() {
    const T value = at<T>(position_);
    position_ += sizeof value;
    return value;
  }
  std::string_view next_string() {
    const std::string_view text = string_at(position_);
    position_ += text.size() + 1;
    return text;
  }
  size_t remaining() const { return bytes_.size() - position_; }
  size_t size() const { return bytes_.size(); }

 private:
  Bytes bytes_;
  const char* what_;
  size_t position_ = 0;
};

}  // namespace cudatap
