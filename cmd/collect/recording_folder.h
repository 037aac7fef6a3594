// The folder that holds a recording until it has become a run file. common/format/control.h lists
// what is in it.
#pragma once

#include <string>

#include "cmd/records/records.h"
#include "common/base/file.h"
#include "common/format/control.h"

namespace cudatap {

class RecordingFolder {
 public:
  // Makes OUTPUT.partial-XXXXXX. It is beside the output, where a user will find it, and where the
  // finished files can be moved into place.
  static RecordingFolder create(const std::string& output, const run::Header& header);
  // An existing one, for reading.
  static RecordingFolder open(const std::string& path);

  // Absolute, since the program may change its directory.
  const std::string& path() const { return path_; }
  // A private folder in memory, whose path has no character that the loader would split at.
  std::string ring_folder() const;

  const Control& control() const { return *reinterpret_cast<const Control*>(control_.data()); }
  // These three are only for a folder that create() made.
  void stop_recording(StopCause cause, std::string_view message) const;
  void ask_for_probes() const;
  void note_timeout(uint64_t idle_time, bool by_signal) const;
  // The run file's `run` object.
  std::string header_json() const;

  // Removes the ring folder too.
  void remove() const;

 private:
  explicit RecordingFolder(std::string path) : path_(std::move(path)) {}
  void fill(const run::Header& header);

  std::string path_;
  Mapping control_;
};

}  // namespace cudatap
