// Runs the children in which things are tried, each within a time limit, in a folder that goes
// away.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "cmd/doctor_steps/facts.h"
#include "common/base/scratch_folder.h"

namespace cudatap::doctor {

struct Attempt {
  // Empty if it exited with 0.
  std::string failure;
  bool timed_out = false;
  // Its stdout and stderr.
  std::string printed;
  Facts facts;
  // Of a recorded step.
  std::string run_file;
};

// All of it throws Interrupted at a signal.
class Trials {
 public:
  using Words = std::vector<std::string>;

  // A `limit` of 0 is none. The folder becomes TMPDIR, since cuda-gdb leaves one of its own there.
  explicit Trials(std::chrono::nanoseconds limit);

  // In the folder, and not given before.
  std::string new_path(const std::string& suffix);

  // `command` starts with a path.
  Attempt run(const Words& command) { return attempt(command, ""); }
  // One of doctor_steps/steps.h.
  Attempt step(const Words& words) { return step_behind({}, words); }
  // The same under `cudatap run OPTIONS`.
  Attempt record(const Words& options, const Words& words);

 private:
  Attempt step_behind(Words command, const Words& words);
  Attempt attempt(const Words& command, const std::string& facts);

  std::chrono::nanoseconds limit_;
  ScratchFolder folder_;
  unsigned paths_ = 0;
};

}  // namespace cudatap::doctor
