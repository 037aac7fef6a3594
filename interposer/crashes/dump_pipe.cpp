#include "interposer/crashes/dump_pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio_ext.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "common/base/error.h"

namespace cudatap {

DumpPipe::DumpPipe(Descriptor pipe, bool fails_last_write) : pipe_(std::move(pipe)) {
  fcntl(pipe_.fd(), F_SETFL, O_NONBLOCK);
  if (!fails_last_write) return;
  // The loader binds fwrite at its first call, which would undo the redirection. No dump fits the
  // pipe, so the driver cannot come to its last write meanwhile.
  await_bytes();
  redirection_.emplace(kDebuggerLibrary, "fwrite", reinterpret_cast<void*>(&write_for_driver));
  const std::lock_guard lock(mutex_);
  current_ = this;
}

DumpPipe::~DumpPipe() {
  const std::lock_guard lock(mutex_);
  current_ = nullptr;
}

size_t DumpPipe::write_for_driver(const void* data, size_t size, size_t count, FILE* stream) {
  const size_t written = std::fwrite(data, size, count, stream);
  {
    const std::lock_guard lock(mutex_);
    if (written != count || current_ == nullptr || !current_->is_complete(stream)) return written;
    current_->has_failed_last_write_ = true;
  }
  std::fflush(stream);
  errno = ENOSPC;
  return 0;
}

bool DumpPipe::is_other_end(FILE* stream) const {
  struct stat own {};
  struct stat other {};
  return fstat(pipe_.fd(), &own) == 0 && fstat(fileno(stream), &other) == 0 &&
         own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

bool DumpPipe::is_complete(FILE* stream) const {
  int unread = 0;
  return ioctl(pipe_.fd(), FIONREAD, &unread) == 0 &&
         extent_.size() == extent_.seen() + unread + __fpending(stream) && is_other_end(stream);
}

void DumpPipe::await_bytes() const {
  pollfd readable{pipe_.fd(), POLLIN, 0};
  while (poll(&readable, 1, -1) < 0 && errno == EINTR) continue;
}

bool DumpPipe::is_still_written() const {
  pollfd closed{pipe_.fd(), 0, 0};
  return poll(&closed, 1, 0) == 0;
}

Bytes DumpPipe::read_some(ByteBuffer& buffer) {
  for (;;) {
    await_bytes();
    const std::lock_guard lock(mutex_);
    const ssize_t got = read(pipe_.fd(), buffer.data(), buffer.size());
    if (got < 0 && errno == EAGAIN) continue;
    const Bytes bytes = Bytes(buffer).first(std::max<ssize_t>(got, 0));
    extent_.add(bytes);
    return bytes;
  }
}

void DumpPipe::drain(const std::string& path) {
  ByteBuffer buffer(size_t{1} << 20);
  std::optional<File> file;
  uint64_t size = 0;
  for (Bytes bytes; !(bytes = read_some(buffer)).empty(); size += bytes.size()) {
    // Only now that the header is known may the driver get far ahead.
    if (size == 0) fcntl(pipe_.fd(), F_SETPIPE_SZ, static_cast<int>(buffer.size()));
    try {
      if (size == 0 && !path.empty()) file.emplace(path, O_WRONLY | O_CREAT);
      if (file) file->write_at(size, bytes);
    } catch (const SystemError&) {
      file.reset();
    }
  }
}

}  // namespace cudatap
