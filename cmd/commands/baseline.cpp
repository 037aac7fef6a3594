#include "cmd/commands/baseline.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "cmd/collect/outcome.h"
#include "cmd/collect/recording_folder.h"
#include "cmd/commands/baseline_file.h"
#include "cmd/commands/baseline_report.h"
#include "cmd/commands/baseline_runner.h"
#include "cmd/diff/compare.h"
#include "cmd/diff/learner.h"
#include "cmd/launch/environment.h"
#include "cmd/launch/output_path.h"
#include "cmd/log/log.h"
#include "cmd/run_reader/reader.h"
#include "common/base/printable.h"
#include "common/base/scratch_folder.h"

namespace cudatap {
namespace {

// Holds the runs. It is beside the output, so that the first can be moved into place.
class RunsFolder {
 public:
  explicit RunsFolder(const std::string& output)
      : folder_(std::filesystem::absolute(output).string() + ".runs-", "cannot write " + output) {}

  std::string run(uint64_t number) const {
    return fmt::format("{}/{}.json", folder_.path(), number);
  }
  std::string input_copy() const { return folder_.path() + "/input"; }

 private:
  ScratchFolder folder_;
};

// Empty for a good run.
std::string fault_of(const run::End& end) {
  if (end.exit_code != 0) return "ended with " + run_file::ending_of(end);
  if (!end.gaps.empty()) return "is incomplete";
  if (end.verify && end.verify->missing > 0) return "lacks launches";
  return end.launches == 0 ? "has no launches" : "";
}

// In a child process. Returns 0 for a good run, and else says why it is none.
int record_good_run(RunArguments arguments, uint64_t number, const std::string& path) {
  // What varies with randomisation on includes what varies with it off, so the baseline serves
  // both.
  arguments.keep_aslr = arguments.keep_aslr || number > 1;
  log::be_quiet();
  try {
    const Recorded recorded = record_run(arguments, path);
    if (!recorded.end) return recorded.exit_code;
    const std::string fault = fault_of(*recorded.end);
    if (number == 1 || !fault.empty()) report_outcome(*recorded.end, path);
    if (fault.empty()) return 0;
    log::error(fmt::format("run {} {}, and a baseline needs good runs", number, fault));
    if (number > 1 && recorded.exit_code != 0 && std::getenv("PMIX_RANK") != nullptr) {
      log::error("MPI starts only once in a rank: put cudatap baseline before the launcher");
    }
    return recorded.exit_code != 0 ? recorded.exit_code : kRunFailed;
  } catch (const CollectError& error) {
    log::error(error.what());
    error.folder->remove();
  } catch (const std::exception& error) {
    log::error(error.what());
  }
  return kRunFailed;
}

}  // namespace

int baseline_command(const BaselineArguments& arguments) {
  guard_standard_descriptors();
  check_run_arguments(arguments.run, "baseline");
  if (arguments.runs == 0) throw Error("--runs must be at least 1");
  const std::string name = expand_output_name(arguments.run.output);
  const std::string output = replaceable_output(name);
  BaselineRunner runner;
  const RunsFolder folder(output);
  const auto give_up = [&](int exit_code) {
    const std::optional<int> signal = runner.interruption();
    log::error(fmt::format("{}{} was not written", signal ? "interrupted; " : "", name));
    return signal ? 128 + *signal : exit_code;
  };

  for (uint64_t number = 1; number <= arguments.runs; ++number) {
    log::info(fmt::format("run {} of {}", number, arguments.runs));
    const int exit_code =
        runner.run([&] { return record_good_run(arguments.run, number, folder.run(number)); },
                   folder.input_copy());
    if (exit_code != 0 || runner.interruption()) return give_up(exit_code);
  }

  run_file::Run first = run_file::read_run(folder.run(1));
  first.path = printable(name);
  const types::TypedRun typed(first);
  diff::Learner learner(first);
  for (uint64_t number = 2; number <= arguments.runs && !runner.interruption(); ++number) {
    const run_file::Run other = run_file::read_run(folder.run(number));
    diff::compare(typed, types::TypedRun(other), {.learner = &learner});
  }
  const run_file::Baseline baseline = learner.baseline();
  if (runner.interruption()) return give_up(kRunFailed);
  write_baseline(first, baseline, folder.run(1), output);
  report_lessons(typed, baseline, learner.lessons(), name);
  return 0;
}

}  // namespace cudatap
