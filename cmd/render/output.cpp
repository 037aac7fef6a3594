#include "cmd/render/output.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "common/base/error.h"
#include "common/base/printable.h"

namespace cudatap::render {
namespace {

constexpr size_t kBufferSize = size_t{64} << 10;

}  // namespace

Output::Output(const std::string& path)
    : failure_(path == "-" ? "cannot write to standard output"
                           : "cannot write " + printable(path)) {
  // So that `diff | head` still exits with the verdict, and a size limit gives a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (path == "-") return;
  file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (file_.fd() < 0) throw SystemError(failure_);
}

void Output::write(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() >= kBufferSize) drain();
}

void Output::flush() {
  drain();
  // A network file system tells of a full disk only at a close.
  if (file_.fd() >= 0 && close(dup(file_.fd())) != 0) throw SystemError(failure_);
}

void Output::drain() {
  const int fd = file_.fd() >= 0 ? file_.fd() : STDOUT_FILENO;
  for (std::string_view rest = buffer_; !rest.empty() && !closed_;) {
    const ssize_t written = ::write(fd, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EPIPE) {
      closed_ = true;
    } else if (errno == EAGAIN) {
      // Some CI runners hand out a non-blocking pipe.
      pollfd writable{fd, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      throw SystemError(failure_);
    }
  }
  buffer_.clear();
}

void write_whole(const std::string& path, std::string_view text) {
  Output output(path);
  output.write(text);
  output.flush();
}

}  // namespace cudatap::render
