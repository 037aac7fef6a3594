#include "cmd/collect/spare_segments.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdio>

#include "common/base/error.h"
#include "common/format/segment.h"

namespace cudatap {
namespace {

constexpr uint64_t kAmpleSpace = uint64_t{1} << 30;

bool has_ample_space(const std::string& path) {
  struct statvfs disk {};
  return statvfs(path.c_str(), &disk) == 0 && disk.f_bavail * disk.f_frsize > kAmpleSpace;
}

}  // namespace

void supply_spare_segments(const RecordingFolder& folder) {
  const Control& control = folder.control();
  if (control.filled_segment_bytes == 0 || control.stop != StopCause::none) return;
  for (int index = 0; index < kSpareSegments; ++index) {
    const std::string path = spare_path(folder.path(), index);
    if (access(path.c_str(), F_OK) == 0 || !has_ample_space(folder.path())) continue;
    const std::string draft = path + ".draft";
    try {
      static const ByteBuffer kZeros(segment::kLargestSegment);
      File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
      file.reserve(0, kZeros.size());
      file.write_at(0, kZeros);
      std::rename(draft.c_str(), path.c_str());
    } catch (const SystemError&) {
      // Without a spare, the library makes its own segment.
      unlink(draft.c_str());
    }
  }
}

}  // namespace cudatap
