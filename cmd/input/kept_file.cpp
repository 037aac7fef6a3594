#include "cmd/input/kept_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "cmd/input/forms.h"
#include "common/base/error.h"

namespace cudatap::input {

std::optional<File> open_kept(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) {
    if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
    throw SystemError("cannot read " + path);
  }
  if (S_ISLNK(status.st_mode)) {
    throw Error(path +
                " is a symbolic link, which cudatap does not follow in a run's folder. If you "
                "trust it, copy the folder with `cp -rL`");
  }
  if (!S_ISREG(status.st_mode)) throw Error(path + " is not a regular file");
  File file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  std::array<char, kTellingBytes> start{};
  const ssize_t got = pread(file.fd(), start.data(), start.size(), 0);
  if (got < 0) throw SystemError("cannot read " + path);
  if (is_lfs_pointer({start.data(), static_cast<size_t>(got)})) {
    throw Error(path + ' ' + std::string(kLfsPointer));
  }
  return file;
}

Mapping map_whole(const File& file) {
  return {file, Mapping::Access::read, 0, file.size()};
}

}  // namespace cudatap::input
