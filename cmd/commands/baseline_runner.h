// Runs one piece of work after another, each in a child process, with the same standard input.
#pragma once

#include <csignal>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "cmd/launch/group_witness.h"
#include "common/base/file.h"

namespace cudatap {

class BaselineRunner {
 public:
  // From here on, signals that can be caught go to the child and do not end cudatap.
  BaselineRunner();
  ~BaselineRunner();
  BaselineRunner(const BaselineRunner&) = delete;
  BaselineRunner& operator=(const BaselineRunner&) = delete;

  // Returns the child's exit code, which is what `work` returns. What comes through a pipe on
  // standard input is kept in the file `input_copy`, for the later children.
  int run(const std::function<int()>& work, const std::string& input_copy);
  // The first signal so far that asked cudatap to end.
  std::optional<int> interruption();

 private:
  // A `child` of 0 is none.
  void take_signals(pid_t child);

  sigset_t inherited_mask_{};
  struct sigaction inherited_child_action_ {};
  int signals_ = -1;
  GroupWitness witness_;
  std::optional<int> interruption_;
  // Where standard input stood at the start, if it is a file.
  std::optional<off_t> input_start_;
  bool input_is_stream_ = false;
};

}  // namespace cudatap
