// What `run` does beside the recording for --crash and --timeout.
#pragma once

#include <map>
#include <set>

#include "cmd/collect/recording_folder.h"
#include "cmd/launch/program.h"

namespace cudatap {

class CrashSupervisor {
 public:
  CrashSupervisor(const run::Options& options, const RecordingFolder& folder, Program& program);

  // Sets the program's variables.
  void prepare() const;
  // Call it often while the program runs. When the time is up, it ends the program.
  void poll();
  bool has_timed_out() const { return folder_.control().timed_out != 0; }
  // A note for the run, if the core dump may have changed what the program did.
  std::optional<std::string> doubt_about(const Ending& ending) const;

 private:
  void answer_rescues();
  void answer_rescue(uint32_t process);
  // Returns for how long launches have been under way with none finishing.
  uint64_t feel_pulse();
  void time_out(bool by_signal);
  void take_dumps();

  const run::Options& options_;
  const RecordingFolder& folder_;
  Program& program_;
  uint32_t rescues_seen_ = 0;
  std::set<uint32_t> rescued_;
  uint64_t pulse_ = 0;
  uint64_t pulse_felt_ = 0;
  // By the path of a context's table.
  std::map<std::string, uint64_t> busy_since_;
  // When a launch was last seen to have finished.
  uint64_t last_progress_;
};

}  // namespace cudatap
