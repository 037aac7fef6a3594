// The recording that this process takes part in: its folder and its control block.
#pragma once

#include <exception>
#include <string>

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/format/control.h"

namespace cudatap {

class Recording {
 public:
  // Checks in on the first call. Null if the process was not started by cudatap, or cannot reach
  // the folder. It is never destroyed, since programs launch kernels from exit handlers.
  static Recording* joined();

  const std::string& folder() const { return folder_; }
  Control& control() const { return *reinterpret_cast<Control*>(control_.data()); }

  bool stopped() const { return control().stop.load(std::memory_order_relaxed) != StopCause::none; }
  // Stops the recording in all its processes. cudatap sees that, and warns the user.
  [[gnu::noinline]] void stop(const std::exception& failure) const;

  // Writes `content` to path_of(), unless it is there.
  Hash store(Bytes content, const char* suffix) const;
  std::string path_of(const Hash& hash, const char* suffix) const;

 private:
  explicit Recording(std::string folder);

  std::string folder_;
  Mapping control_;
};

}  // namespace cudatap
