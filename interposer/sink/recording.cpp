#include "interposer/sink/recording.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "common/base/error.h"

namespace cudatap {
namespace {

bool on_another_machine() {
  const char* expected = std::getenv(kBootIdVariable);
  if (expected == nullptr || access(kBootIdPath, R_OK) != 0) return false;
  return !read_file(kBootIdPath).starts_with(expected);
}

Mapping map_control(const std::string& folder) {
  if (on_another_machine()) {
    const File mark(folder + kElsewhereFile, O_WRONLY | O_CREAT);
    throw Error("it runs on another machine than cudatap; start cudatap there");
  }
  const File file(folder + kControlFile, O_RDWR);
  if (file.size() == sizeof(Control)) {
    Mapping mapping(file, Mapping::Access::write, 0, sizeof(Control));
    if (reinterpret_cast<const Control*>(mapping.data())->magic == Control::kMagic) return mapping;
  }
  throw Error("libcudatap.so and cudatap are from different releases");
}

}  // namespace

Recording::Recording(std::string folder)
    : folder_(std::move(folder)), control_(map_control(folder_)) {
  control().checked_in.fetch_add(1);
}

Recording* Recording::joined() {
  static Recording* const recording = []() -> Recording* {
    const char* folder = std::getenv(kRecordingVariable);
    if (folder == nullptr) return nullptr;
    try {
      return new Recording(folder);
    } catch (const std::exception& failure) {
      // A daemon's children inherit the variable long after the recording has ended.
      const auto* system = dynamic_cast<const SystemError*>(&failure);
      if (system != nullptr && system->code() == ENOENT) return nullptr;
      dprintf(STDERR_FILENO, "cudatap: warning: process %d is not recorded: %s\n", getpid(),
              failure.what());
      return nullptr;
    }
  }();
  return recording;
}

void Recording::stop(const std::exception& failure) const {
  const auto* system = dynamic_cast<const SystemError*>(&failure);
  const bool full = system != nullptr && system->out_of_space();
  control().stop_recording(full ? StopCause::disk_full : StopCause::failure, failure.what());
}

std::string Recording::path_of(const Hash& hash, const char* suffix) const {
  return folder_ + '/' + hash.hex() + suffix;
}

Hash Recording::store(Bytes content, const char* suffix) const {
  const Hash hash = hash_of(content);
  const std::string path = path_of(hash, suffix);
  if (access(path.c_str(), F_OK) == 0) return hash;
  // Other threads and processes may store the same content at the same time.
  File draft(path + '.' + std::to_string(monotonic_time()) + '.' + std::to_string(getpid()),
             O_WRONLY | O_CREAT);
  draft.write_at(0, content);
  if (std::rename(draft.path().c_str(), path.c_str()) != 0 && access(path.c_str(), F_OK) != 0) {
    throw SystemError("cannot create " + path);
  }
  return hash;
}

}  // namespace cudatap
