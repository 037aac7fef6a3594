// `cudatap run`
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cmd/records/records.h"
#include "common/base/error.h"

namespace cudatap {

class RecordingFolder;

// What `run` exits with when it fails itself, as `env` and `timeout` do.
inline constexpr int kRunFailed = 125;
inline constexpr int kTimedOut = 124;

struct RunArguments {
  std::vector<std::string> command;
  std::string output = "cudatap.json";
  run::Options options;
  bool keep_aslr = false;
};

// The program has run, and its recording is still in `folder`.
class CollectError : public Error {
 public:
  CollectError(const std::string& cause, std::shared_ptr<RecordingFolder> recording)
      : Error(cause), folder(std::move(recording)) {}

  std::shared_ptr<RecordingFolder> folder;

  // With the command that makes the run.
  std::string with_advice() const;
};

struct Recorded {
  // The program's, or cudatap's own where it could not start the program and has said so.
  int exit_code = 0;
  // Empty in that case.
  std::optional<run::End> end;
  // As Collector::has_trouble.
  bool has_trouble = false;
  bool timed_out = false;
};

// Throws Error for what no run can be made with. `verb` is the command that was typed.
void check_run_arguments(const RunArguments& arguments, const std::string& verb);

// What goes on beside a recording.
class Attendant {
 public:
  virtual ~Attendant() = default;

  // It may set variables for the program, and must start no thread.
  virtual void prepare(const RecordingFolder& folder) = 0;
  // The program is running.
  virtual void start() = 0;
  // The program has ended, or could not be started. The folder is still there.
  virtual void finish() = 0;
};

// Runs the program and writes the file `output`. If that is empty, it records in a temporary folder
// and keeps nothing. It changes the signal mask for good, so a process can call it only once.
Recorded record_run(const RunArguments& arguments, const std::string& output,
                    Attendant* attendant = nullptr);

// Returns the program's exit code.
int run_command(RunArguments arguments);

}  // namespace cudatap
