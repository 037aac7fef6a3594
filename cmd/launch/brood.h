// Children that work for a command, with their output in files. They never outlast it.
#pragma once

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "cmd/launch/program.h"

namespace cudatap {

// A signal has asked cudatap to end. It is no Error, so nothing takes it for a failed step.
struct Interrupted {
  int signal;
};

// The path of cudatap itself.
std::string own_program();

// "exited with 1", "died of signal 9 (Killed)". `exit_code` is as a shell has it, and as `run`
// does.
std::string how_child_ended(int exit_code);

class Brood {
 public:
  Brood();
  // Ends those that still run, and all that they have started.
  ~Brood();
  Brood(const Brood&) = delete;
  Brood& operator=(const Brood&) = delete;

  // `command` starts with a path. Its stdout and stderr are appended to the two files.
  void start(const std::vector<std::string>& command, const std::string& output,
             const std::string& messages);
  // The first that still runs after `limit`, if any. A limit of 0 is none. Throws Interrupted.
  std::optional<size_t> wait_for(std::chrono::nanoseconds limit);
  // Of one that has ended.
  const Ending& ending_of(size_t member) const { return members_[member].ending; }

 private:
  struct Member {
    pid_t pid = 0;
    bool has_ended = false;
    Ending ending;
  };

  // Returns the index of the first that still runs.
  size_t reap();
  void wait_briefly();

  sigset_t awaited_{};
  sigset_t inherited_{};
  std::vector<Member> members_;
};

}  // namespace cudatap
