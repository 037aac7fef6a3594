#include "cmd/blobs/blobs.h"

#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include <cstdio>
#include <memory>

#include "cmd/input/kept_file.h"
#include "common/base/error.h"
#include "common/base/file.h"

namespace cudatap::blobs {
namespace {

// Floats of full precision shrink by a tenth at most, and coding them by entropy is slower than a
// disk. The levels below 0 only look for repeats.
constexpr int kLevel = -1;

Bytes compressed(Bytes content) {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                ZSTD_freeCCtx);
  thread_local ByteBuffer room;
  room.resize(std::max(room.size(), ZSTD_compressBound(content.size())));
  if (!context) throw std::bad_alloc();
  const size_t size = ZSTD_compressCCtx(context.get(), room.data(), room.size(), content.data(),
                                        content.size(), kLevel);
  if (ZSTD_isError(size) != 0) throw Error(std::string("zstd failed: ") + ZSTD_getErrorName(size));
  return Bytes(room).first(size);
}

[[noreturn]] void refuse_altered(const std::string& path) {
  throw Error(path + " has changed since it was written: its content does not have that hash");
}

// Valid until the thread's next call.
Bytes frame_in(const std::string& path, size_t largest) {
  const std::optional<File> file = input::open_kept(path);
  if (!file) throw Error(path + " is missing");
  const size_t whole = file->size();
  if (whole > ZSTD_compressBound(largest)) refuse_altered(path);
  thread_local ByteBuffer room;
  room.resize(std::max(room.size(), whole));
  size_t size = 0;
  while (size < whole) {
    const ssize_t more = ::read(file->fd(), room.data() + size, whole - size);
    if (more < 0 && errno != EINTR) throw SystemError("cannot read " + path);
    if (more == 0) break;
    size += std::max<ssize_t>(more, 0);
  }
  return Bytes(room).first(size);
}

void unpack(Bytes frame, const std::string& path, const Hash& hash, std::span<std::byte> content) {
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  if (ZSTD_decompressDCtx(context.get(), content.data(), content.size(), frame.data(),
                          frame.size()) != content.size() ||
      hash_of(content) != hash) {
    refuse_altered(path);
  }
}

}  // namespace

std::string path_of(const std::string& folder, const Hash& hash) {
  return folder + '/' + hash.hex() + kSuffix;
}

Hash Writer::put(Bytes content) {
  const Hash hash = hash_of(content);
  {
    const std::lock_guard lock(mutex_);
    if (!stored_.insert(hash).second) return hash;
  }
  const std::string path = path_of(folder_, hash);
  try {
    const Bytes frame = compressed(content);
    File(path, O_WRONLY | O_CREAT | O_TRUNC).write_at(0, frame);
    const std::lock_guard lock(mutex_);
    stored_size_ += new_sizes_[hash] = frame.size();
  } catch (...) {
    unlink(path.c_str());
    const std::lock_guard lock(mutex_);
    stored_.erase(hash);
    throw;
  }
  return hash;
}

void Writer::remove_new() {
  for (const auto& [hash, size] : std::exchange(new_sizes_, {})) {
    unlink(path_of(folder_, hash).c_str());
    stored_.erase(hash);
    stored_size_ -= size;
  }
}

void read_into(const std::string& folder, const Hash& hash, std::span<std::byte> content) {
  const std::string path = path_of(folder, hash);
  unpack(frame_in(path, content.size()), path, hash, content);
}

ByteBuffer read(const std::string& folder, const Hash& hash, size_t largest) {
  const std::string path = path_of(folder, hash);
  const Bytes frame = frame_in(path, largest);
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > largest) refuse_altered(path);
  ByteBuffer content(size);
  unpack(frame, path, hash, content);
  return content;
}

}  // namespace cudatap::blobs
