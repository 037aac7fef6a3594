// Makes a run file from a recording's segments: while the program runs, or after the fact.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cmd/collect/recording_folder.h"
#include "cmd/records/records.h"

namespace cudatap {

class Collector {
 public:
  // `draft_path` must be on the file system of the output.
  Collector(const RecordingFolder& folder, const std::string& draft_path);
  ~Collector();

  // Converts a batch of the records that are ready, and tells whether more may be. Stops the
  // recording when the run file can take no more.
  bool poll();

  // What the recording lacks because it stopped before the program did, if it has.
  std::optional<run::Gap> early_stop() const;

  // Whether the run has a record of which `check` is sure to tell.
  bool has_trouble() const;

  // Converts the rest and completes `end`, which says how the program ended. `alive` names the
  // processes that may still launch. Nothing is in place at `output` before write().
  run::End finish(run::End end, const std::vector<std::string>& alive);
  void write(run::End& end, const std::string& output);
  // In place of those two: the calls that have been made, with nothing beside the file.
  void write_so_far(const std::string& output);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cudatap
