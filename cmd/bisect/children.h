// Runs cudatap's own commands as children, and keeps what they print out of the report.
#pragma once

#include <chrono>
#include <span>

#include "cmd/bisect/report.h"
#include "common/base/file.h"

namespace cudatap::bisect {

struct Child {
  std::string purpose;
  // Without "cudatap".
  std::vector<std::string> words;
  // A file for its standard output, which else goes to the log.
  std::string output;
};

struct ChildResult {
  // As a shell has it.
  int exit_code = 0;
  // The last of cudatap's own messages, and where the rest is.
  std::string last_words;
};

class Children {
 public:
  // Makes the folder, or takes that of an earlier hunt that has ended. A `limit` of 0 is none. Each
  // command is added to `repeats`.
  Children(std::string folder, std::chrono::nanoseconds limit, std::vector<Repeat>& repeats);

  // In the folder, with nothing left there by an earlier hunt.
  std::string fresh_path(const std::string& name) const;

  // Throws Error if it passes the limit, and Interrupted at a signal.
  ChildResult run(const Child& child) { return run_at_once({&child, 1}).front(); }
  // Side by side. Those that exit with `trouble` or more get a second try alone, since a GPU may
  // have room for only one of them.
  std::vector<ChildResult> run_together(std::span<const Child> children, int trouble);
  // For a step that is done in this process.
  void note(const Child& child);

 private:
  std::vector<ChildResult> run_at_once(std::span<const Child> children);

  std::string folder_;
  File lock_;
  std::chrono::nanoseconds limit_;
  std::vector<Repeat>& repeats_;
  unsigned started_ = 0;
};

}  // namespace cudatap::bisect
