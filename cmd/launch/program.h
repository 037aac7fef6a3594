// Starts the program and stands by it: signals sent to cudatap go to the program.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cmd/launch/group_witness.h"
#include "common/base/error.h"

namespace cudatap {

// The program could not be executed.
class StartError : public SystemError {
 public:
  using SystemError::SystemError;
  // As a shell has them.
  int exit_code() const { return code() == ENOENT ? 127 : 126; }
};

struct Ending {
  std::optional<int> exit_code;
  std::optional<int> signal;

  int as_exit_code() const { return signal ? 128 + *signal : exit_code.value_or(0); }
};

// The file that starting `program` would execute, or else `program`.
std::string found_on_path(const std::string& program);

class Program {
 public:
  // From here on, no signal that can be caught ends cudatap before it has written the run.
  Program();

  // The program inherits the descriptors, signal mask and dispositions that cudatap was given.
  void start(const std::vector<std::string>& command);

  // Returns early when the program ends or a signal comes.
  std::optional<Ending> wait_for(std::chrono::milliseconds timeout);

  // From here on SIGALRM is not passed on. The second tells whether one has come since it was last
  // asked.
  void keep_alarm() { keeps_alarm_ = true; }
  bool take_alarm() { return std::exchange(has_alarm_, false); }
  // Waits for a signal that asks cudatap to end, and passes none on.
  bool is_interrupted_within(std::chrono::milliseconds timeout);
  // As kill_tree.
  void kill_with_descendants(const std::function<std::vector<pid_t>()>& strays) const;

 private:
  bool has_reached_program(const siginfo_t& signal);

  sigset_t awaited_{};
  sigset_t inherited_mask_{};
  struct sigaction inherited_child_action_ {};
  GroupWitness witness_;
  pid_t pid_ = -1;
  bool keeps_alarm_ = false;
  bool has_alarm_ = false;
};

}  // namespace cudatap
