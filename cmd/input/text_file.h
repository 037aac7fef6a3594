// The one place where a path becomes text: for runs, ignore files and signatures. The file may be
// a pipe, compressed, or in UTF-16. docs/files.md lists the forms and the limits.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "common/base/error.h"

namespace cudatap::input {

class Source;

// An error that names the file.
class Refusal : public Error {
 public:
  using Error::Error;
};

struct SizeLimit {
  uint64_t bytes = 0;
  // What follows "has more than": "1 MiB; is it the right file?"
  std::string words;
};

// All of its functions throw Refusal or SystemError.
class TextFile {
 public:
  static constexpr size_t kLeastRoom = 4;

  // "-" is standard input. `name` is for messages. `limit` is for the text, not its packed form.
  TextFile(const std::string& path, std::string name, SizeLimit limit);
  ~TextFile();
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;

  // As UTF-8 with no byte-order mark, into kLeastRoom or more bytes. Returns 0 at the end.
  size_t read(std::span<char> room);

  const std::string& name() const { return name_; }
  // On the disk. 0 for a pipe.
  uint64_t stored_size() const { return stored_size_; }
  // How much of that has been read, also of a pipe.
  uint64_t stored_size_read() const { return stored_size_read_; }

 private:
  void open(const std::string& path);
  void check_size(uint64_t size) const;
  template <class Step>
  auto with_name(const Step& step) const;

  std::string name_;
  SizeLimit limit_;
  std::unique_ptr<Source> text_;
  uint64_t stored_size_ = 0;
  uint64_t stored_size_read_ = 0;
  uint64_t size_read_ = 0;
};

// All of a file that people write by hand, with a line feed for each line's end. It also refuses
// one with a merge conflict, or that is not text.
std::string read_text(const std::string& path, const std::string& name, SizeLimit limit);

}  // namespace cudatap::input
