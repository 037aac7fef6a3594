#include "cmd/commands/replay.h"

#include <unistd.h>

#include <cstdio>

#include "cmd/commands/replay_export.h"
#include "cmd/commands/replay_sweep.h"
#include "cmd/commands/signatures.h"
#include "cmd/commands/skip_commit.h"
#include "cmd/fault_memory/elements.h"
#include "cmd/launch/brood.h"
#include "cmd/render/replay/replay_view.h"
#include "cmd/run_file/saved_launches.h"
#include "cmd/run_file/selection.h"
#include "cmd/run_reader/reader.h"
#include "common/base/error.h"
#include "common/base/file.h"

namespace cudatap {
namespace {

using replay::Report;

int exit_code_if_untold(const ReplayArguments& arguments) {
  return arguments.exit_125 ? kSkipCommit : 2;
}

int exit_code_of(const ReplayArguments& arguments, std::span<const Report> reports) {
  const auto has = [&](diff::Verdict verdict) {
    return std::ranges::count(reports, verdict, &Report::verdict) != 0;
  };
  if (has(diff::Verdict::different)) return 1;
  return !has(diff::Verdict::unknown) ? 0 : exit_code_if_untold(arguments);
}

std::vector<const run_file::Launch*> launches_to_replay(const run_file::Run& run,
                                                        const ReplayArguments& arguments) {
  if (arguments.launch) return run_file::Selection(std::nullopt, arguments.launch).launches_of(run);
  std::vector<const run_file::Launch*> launches;
  for (const run_file::Launch& launch : run.launches) {
    if (run.saved && run.saved->all.contains(launch.n)) launches.push_back(&launch);
  }
  if (launches.empty())
    throw Error(run.path + " has no captured launch: record with --capture REGEX");
  if (launches.size() > 1 &&
      (arguments.changes.any() || arguments.sweep || arguments.export_folder)) {
    throw Error(run.path + " has several captured launches: say which to " +
                (arguments.export_folder ? "export" : "change") + ", with --launch N");
  }
  return launches;
}

// What a kernel prints must not come between the lines of JSON.
class OutputToStderr {
 public:
  OutputToStderr() { dup2(STDERR_FILENO, STDOUT_FILENO); }
  ~OutputToStderr() {
    std::fflush(stdout);
    dup2(output_.fd(), STDOUT_FILENO);
  }
  OutputToStderr(const OutputToStderr&) = delete;
  OutputToStderr& operator=(const OutputToStderr&) = delete;

 private:
  Descriptor output_{dup(STDOUT_FILENO)};
};

// One after the other, in this process, so that a debugger or a profiler sees them.
class Replayer {
 public:
  Replayer(const ReplayArguments& arguments, const types::TypedRun& typed,
           const std::vector<const run_file::Launch*>& launches)
      : arguments_(arguments),
        typed_(typed),
        settings_{arguments.repeat, {arguments.rtol, arguments.atol}} {
    if (arguments.type) settings_.type = fault_memory::elements_named(*arguments.type).scalar;
    if (arguments.timeout.value_or(0) != 0) settings_.timeout.emplace(*arguments.timeout);
    for (const run_file::Launch* launch : launches) {
      const auto& saved = typed.run().saved;
      if (saved && saved->all.contains(launch->n)) all_saved_.push_back(&saved->all.at(launch->n));
    }
  }

  // Throws Error where it cannot be replayed.
  Report replay(const run_file::Launch& launch) {
    const replay::Subject subject{typed_, arguments_.run, launch, saved_of(typed_.run(), launch)};
    // Mistakes show before the GPU is asked for.
    const unsigned sm = gpu_ ? gpu_->sm() : replay::recorded_sm(subject);
    replay::Planned planned = replay::make_plan(subject, arguments_.changes, sm);
    open_gpu(sm);
    if (gpu_->sm() != sm) planned = replay::make_plan(subject, arguments_.changes, gpu_->sm());
    if (!subject.saved.result && !settings_.timeout) {
      log::info("the recording did not see this launch end, so it may hang; --timeout bounds that");
    }
    std::optional<OutputToStderr> kernel_prints;
    if (arguments_.json) kernel_prints.emplace();
    Report report = replay::run_replay(*gpu_, subject, planned, settings_);
    has_faulted_ = report.result != 0;
    if (report.is_still_running) obstacle_ = "the replay of an earlier launch did not end";
    return report;
  }

 private:
  void open_gpu(unsigned sm) {
    if (!obstacle_.empty()) throw Error(obstacle_);
    try {
      if (!gpu_) gpu_.emplace(all_saved_, sm);
      if (std::exchange(has_faulted_, false)) gpu_->start_afresh();
    } catch (const Error& failure) {
      obstacle_ = gpu_ ? "the GPU cannot be used after the fault of an earlier launch; replay this "
                         "one alone"
                       : failure.what();
      throw Error(obstacle_);
    }
  }

  const ReplayArguments& arguments_;
  const types::TypedRun& typed_;
  replay::Settings settings_;
  std::vector<const run::SavedLaunch*> all_saved_;
  std::optional<replay::Gpu> gpu_;
  bool has_faulted_ = false;
  // Why no more can be run.
  std::string obstacle_;
};

int replay_launches(const ReplayArguments& arguments) {
  declarations::Signatures signatures(arguments.signatures);
  const run_file::Run run = run_file::read_run(arguments.run);
  const types::TypedRun typed(run, &signatures);
  const std::vector<const run_file::Launch*> launches = launches_to_replay(run, arguments);
  if (arguments.sweep || arguments.export_folder) {
    const replay::Subject subject{typed, arguments.run, *launches[0], saved_of(run, *launches[0])};
    warn_of_idle_signatures(signatures, {&typed});
    if (arguments.sweep) return sweep_launch(arguments, subject, exit_code_if_untold(arguments));
    export_launch(subject, arguments.changes, *arguments.export_folder);
    return 0;
  }
  Replayer replayer(arguments, typed, launches);
  std::vector<Report> reports;
  for (const run_file::Launch* launch : launches) {
    try {
      reports.push_back(replayer.replay(*launch));
    } catch (const Error& refusal) {
      if (launches.size() == 1 && !arguments.json) throw;
      reports.push_back(
          {launch->n, launch->kernel, diff::Verdict::unknown, printable(refusal.what())});
    }
  }
  warn_of_idle_signatures(signatures, {&typed});
  if (arguments.json) {
    render::print_replays_json(typed, reports);
  } else {
    reports.size() == 1 ? render::print_replay(typed, reports[0])
                        : render::print_replays(typed, reports);
  }
  const int exit_code = exit_code_of(arguments, reports);
  // The driver's exit handlers would wait for the kernel.
  if (std::ranges::any_of(reports, &Report::is_still_running)) _exit(exit_code);
  return exit_code;
}

}  // namespace

int replay_command(const ReplayArguments& arguments) {
  if (arguments.repeat == 0) throw Error("--repeat takes a number from 1 up");
  try {
    return replay_launches(arguments);
  } catch (const Interrupted& interrupted) {
    return 128 + interrupted.signal;
  } catch (const Error& failure) {
    if (!arguments.exit_125) throw;
    log::error(failure.what());
    return kSkipCommit;
  }
}

}  // namespace cudatap
