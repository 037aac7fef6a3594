// Standard output, buffered, with failures reported.
#pragma once

#include <string>
#include <string_view>

namespace cudatap::render {

class Output {
 public:
  Output();

  // These throw SystemError if the text cannot be written. A closed pipe is no failure.
  void write(std::string_view text);
  void flush();

  // The reader has gone, as `head` does, so there is no use in making more text.
  bool closed() const { return closed_; }

 private:
  std::string buffer_;
  bool closed_ = false;
};

}  // namespace cudatap::render
