#include "cmd/input/text_file.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "cmd/input/forms.h"
#include "cmd/input/recoding.h"
#include "cmd/input/unpacking.h"
#include "common/base/file.h"

namespace cudatap::input {
namespace {

class FileSource final : public Source {
 public:
  FileSource(File file, uint64_t& total) : file_(std::move(file)), total_(total) {}

  size_t read(std::span<char> room) override {
    for (;;) {
      const ssize_t got = ::read(file_.fd(), room.data(), room.size());
      if (got >= 0) {
        total_ += got;
        return got;
      }
      if (errno != EINTR && errno != EAGAIN) throw SystemError(file_.path());
      // Whoever started cudatap may have left standard input non-blocking.
      pollfd readable{file_.fd(), POLLIN};
      poll(&readable, 1, -1);
    }
  }

 private:
  File file_;
  uint64_t& total_;
};

// Not /dev/stdin, which cannot be opened where it is a socket or another user's pipe.
File standard_input() {
  static std::atomic<bool> is_taken = false;
  if (is_taken.exchange(true)) throw Refusal("only one file can come from standard input");
  Descriptor copy(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  if (copy.fd() < 0) throw SystemError("standard input");
  return {"standard input", std::move(copy)};
}

}  // namespace

template <class Step>
auto TextFile::with_name(const Step& step) const {
  try {
    return step();
  } catch (const Flaw& flaw) {
    throw Refusal(name_ + ' ' + flaw.what());
  } catch (const SystemError& failure) {
    throw SystemError("cannot read " + name_, failure.code());
  }
}

TextFile::TextFile(const std::string& path, std::string name, SizeLimit limit)
    : name_(std::move(name)), limit_(std::move(limit)) {
  with_name([&] { open(path); });
}

TextFile::~TextFile() = default;

void TextFile::open(const std::string& path) {
  File file = path == "-" ? standard_input() : File(path, O_RDONLY);
  stored_size_ = file.size();
  auto stored =
      std::make_unique<Lookahead>(std::make_unique<FileSource>(std::move(file), stored_size_read_));
  const Compression compression = compression_of(stored->peek(kTellingBytes));
  auto plain = std::make_unique<Lookahead>(unpacked(std::move(stored), compression));
  const std::string_view start = plain->peek(kTellingBytes);
  if (compression_of(start) != Compression::none) {
    throw Flaw("is compressed more than once: unpack it first");
  }
  if (const std::optional<std::string> why = why_not_the_file(start)) throw Flaw(*why);
  if (encoding_of(start).is_utf8()) check_size(stored_size_);
  text_ = in_utf8(std::move(plain));
}

void TextFile::check_size(uint64_t size) const {
  if (size > limit_.bytes) throw Flaw("has more than " + limit_.words);
}

size_t TextFile::read(std::span<char> room) {
  return with_name([&] {
    const size_t size = text_->read(room);
    check_size(size_read_ += size);
    return size;
  });
}

std::string read_text(const std::string& path, const std::string& name, SizeLimit limit) {
  TextFile file(path, name, std::move(limit));
  std::string whole;
  std::array<char, 16384> part{};
  while (const size_t size = file.read(part)) whole.append(part.data(), size);
  if (whole.find('\0') != std::string::npos) {
    throw Refusal(name + " is not text; is it the right file?");
  }
  std::string text;
  std::string_view rest = whole;
  for (uint64_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    // A row of equals signs alone may be a part of a comment.
    if (is_conflict_mark(line) && line[0] != '=') {
      throw Refusal(name + ' ' + conflict_at(number) + ": keep the lines that you want");
    }
    text += line;
    rest.remove_prefix(line.size());
    if (rest.empty()) break;
    text += '\n';
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
  }
  return text;
}

}  // namespace cudatap::input
