// Bytes as they stream in: from a file, or from a conversion of another source.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.h"

namespace cudatap::input {

// Why a file gives no more text. The message follows the file's name: "is in UTF-16, but ...".
class Flaw : public Error {
 public:
  using Error::Error;
};

class Source {
 public:
  virtual ~Source() = default;

  // Fills at least a byte of `room`, which has four or more, or returns 0 at the end. Throws Flaw
  // or SystemError.
  virtual size_t read(std::span<char> room) = 0;
};

// A source whose next bytes can be looked at before they are taken.
class Lookahead final : public Source {
 public:
  explicit Lookahead(std::unique_ptr<Source> source);

  // At least `size` bytes, which is a few hundred at most, or all that are left.
  std::string_view peek(size_t size);
  void skip(size_t size) { next_ += size; }
  // Past the bytes that were looked at, it copies nothing.
  size_t read(std::span<char> room) override;

 private:
  std::unique_ptr<Source> source_;
  std::vector<char> buffer_;
  size_t next_ = 0;
  size_t end_ = 0;
  // A terminal would wait for more after its end.
  bool has_ended_ = false;
};

}  // namespace cudatap::input
