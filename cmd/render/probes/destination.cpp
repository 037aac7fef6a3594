#include "cmd/render/probes/destination.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <tuple>

#include "cmd/log/log.h"
#include "common/base/error.h"

namespace cudatap::render {

Destination::Destination(std::string path) : path_(std::move(path)), descriptor_(STDERR_FILENO) {
  if (path_.empty()) return;
  if (path_ == "-")
    throw Error("standard output is the program's: to share it, give -o /dev/stdout");
  constexpr mode_t kPrivate = 0600;
  if (is_own_file()) {
    is_unused_ = access(path_.c_str(), F_OK) != 0;
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, kPrivate);
  } else {
    // Opened anew, a file would have two positions, and the program would write over records.
    descriptor_ = fcntl(path_ == "/dev/stdout" ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
  }
  if (descriptor_ < 0) throw SystemError("cannot write " + path_);
}

Destination::~Destination() {
  if (is_unused_) unlink(path_.c_str());
  if (!path_.empty()) close(descriptor_);
}

bool Destination::is_own_file() const {
  return !path_.empty() && path_ != "/dev/stdout" && path_ != "/dev/stderr";
}

void Destination::begin() {
  is_unused_ = false;
  // A pipe or a device refuses, and needs none.
  if (is_own_file()) std::ignore = ftruncate(descriptor_, 0);
}

void Destination::fail(int cause) {
  has_failed_ = true;
  if (path_.empty()) return;
  if (is_own_file()) std::ignore = ftruncate(descriptor_, static_cast<off_t>(size_));
  // Its reader has gone, as `head` does.
  if (cause == EPIPE) return;
  log::warning(std::string(SystemError("cannot write " + path_, cause).what()) +
               "; the program goes on, and later records are only counted");
}

bool Destination::write(std::string_view lines) {
  for (std::string_view rest = lines; !rest.empty() && !has_failed_;) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EAGAIN) {
      // The program shares standard error, and may have made it non-blocking.
      pollfd ready{descriptor_, POLLOUT};
      poll(&ready, 1, -1);
    } else if (errno != EINTR) {
      fail(errno);
    }
  }
  size_ += lines.size();
  return !has_failed_;
}

}  // namespace cudatap::render
