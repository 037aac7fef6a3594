#include "cmd/render/output.h"

#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "common/base/error.h"

namespace cudatap::render {
namespace {

constexpr size_t kBufferSize = size_t{64} << 10;

}  // namespace

Output::Output() {
  // So that `diff | head` still exits with the verdict, and a size limit gives a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void Output::write(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() >= kBufferSize) flush();
}

void Output::flush() {
  for (std::string_view rest = buffer_; !rest.empty() && !closed_;) {
    const ssize_t written = ::write(STDOUT_FILENO, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EPIPE) {
      closed_ = true;
    } else if (errno == EAGAIN) {
      // Some CI runners hand out a non-blocking pipe.
      pollfd writable{STDOUT_FILENO, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      throw SystemError("cannot write to standard output");
    }
  }
  buffer_.clear();
}

}  // namespace cudatap::render
