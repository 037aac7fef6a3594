// Writes a file of a recording so that a reader finds the old content or all of the new.
#pragma once

#include <fcntl.h>

#include <cstdio>

#include "common/base/error.h"
#include "common/base/file.h"

namespace cudatap {

inline void replace_file(const std::string& path, std::string_view content) {
  File draft(path + ".new", O_WRONLY | O_CREAT | O_TRUNC);
  draft.write_at(0, as_bytes(content));
  if (std::rename(draft.path().c_str(), path.c_str()) != 0) {
    throw SystemError("cannot write " + path);
  }
}

}  // namespace cudatap
