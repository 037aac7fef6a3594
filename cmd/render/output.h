// Standard output or a file, buffered, with failures reported.
#pragma once

#include <string>
#include <string_view>

#include "common/base/file.h"

namespace cudatap::render {

class Output {
 public:
  // "-" is standard output. A file is written in place, since it may be a pipe or one that a CI
  // system holds open. A new one is private to the user.
  explicit Output(const std::string& path = "-");

  // These throw SystemError if the text cannot be written. A closed pipe is no failure.
  void write(std::string_view text);
  void flush();

  // The reader has gone, as `head` does, so there is no use in making more text.
  bool closed() const { return closed_; }

 private:
  void drain();

  std::string failure_;
  // None for standard output.
  Descriptor file_;
  std::string buffer_;
  bool closed_ = false;
};

void write_whole(const std::string& path, std::string_view text);

}  // namespace cudatap::render
