// The input as a file that is in no folder, for the parsers that take a path.
#pragma once

#include <string>

#include "common/base/file.h"

namespace cudatap::fuzz {

class InputFile {
 public:
  explicit InputFile(Bytes content) { file_.write_at(0, content); }
  std::string path() const { return "/proc/self/fd/" + std::to_string(file_.fd()); }

 private:
  File file_ = File::in_memory("input");
};

}  // namespace cudatap::fuzz
