// A new, private folder that goes away with all that is in it.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "common/base/error.h"

namespace cudatap {

class ScratchFolder {
 public:
  // Its path is `prefix` and six random characters. `failure` opens the message if that fails.
  ScratchFolder(const std::string& prefix, const std::string& failure) : path_(prefix + "XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw SystemError(failure);
  }
  // In TMPDIR.
  ScratchFolder()
      : ScratchFolder(parent() + "/cudatap-", "cannot create a folder in " + parent()) {}
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::string& path() const { return path_; }

  // TMPDIR, or /tmp.
  static std::string parent() {
    const char* named = std::getenv("TMPDIR");
    return named != nullptr && *named != '\0' ? named : "/tmp";
  }

 private:
  std::string path_;
};

}  // namespace cudatap
