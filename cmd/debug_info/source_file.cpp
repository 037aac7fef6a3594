#include "cmd/debug_info/source_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tuple>

#include "common/base/error.h"
#include "common/base/file.h"

namespace cudatap::debug_info {
namespace {

constexpr off_t kLargestSource = off_t{16} << 20;

bool is_newer(const struct stat& a, const struct stat& b) {
  return std::tie(a.st_mtim.tv_sec, a.st_mtim.tv_nsec) >
         std::tie(b.st_mtim.tv_sec, b.st_mtim.tv_nsec);
}

// Not mapped, since an editor may cut it short at any moment.
std::optional<std::string> read_exactly(const std::string& path, off_t size) {
  try {
    const File file(path, O_RDONLY | O_NONBLOCK);
    std::string text(size, '\0');
    if (read(file.fd(), text.data(), text.size()) == size) return text;
  } catch (const SystemError&) {
    // Another user's source is as normal as none.
  }
  return std::nullopt;
}

}  // namespace

SourceText read_source(const SourcePlace& place, const std::string& binary_path) {
  struct stat source {};
  if (stat(place.path.c_str(), &source) != 0 || !S_ISREG(source.st_mode) ||
      source.st_size > kLargestSource) {
    return {};
  }
  bool has_changed = place.size != 0 && place.size != static_cast<uint64_t>(source.st_size);
  if (place.modified != 0) {
    has_changed = has_changed || place.modified != static_cast<uint64_t>(source.st_mtime);
  } else {
    struct stat binary {};
    if (stat(binary_path.c_str(), &binary) != 0) return {};
    has_changed = has_changed || is_newer(source, binary);
  }
  if (has_changed) return {.has_changed = true};
  return {.text = read_exactly(place.path, source.st_size)};
}

}  // namespace cudatap::debug_info
