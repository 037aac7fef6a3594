#include "cmd/commands/run.h"

#include <array>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <thread>

#include "cmd/collect/collector.h"
#include "cmd/collect/outcome.h"
#include "cmd/collect/survivors.h"
#include "cmd/commands/bank_reading.h"
#include "cmd/commands/capture_watch.h"
#include "cmd/commands/check_hint.h"
#include "cmd/commands/hang_report.h"
#include "cmd/commands/nan_watch.h"
#include "cmd/crash_watch/supervisor.h"
#include "cmd/launch/environment.h"
#include "cmd/launch/output_path.h"
#include "cmd/launch/program.h"
#include "cmd/launch/unrecorded.h"
#include "cmd/log/log.h"
#include "common/base/kernel_pattern.h"
#include "common/base/scratch_folder.h"

namespace cudatap {
namespace {

using namespace std::chrono_literals;

constexpr auto kPollInterval = 20ms;
// Workers that their parent has just told to end take a moment to leave the GPU.
constexpr auto kGraceForChildren = 3s;

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts));
  return text.data();
}

// Returns whether more may be ready. After a failure it collects no more.
bool collect_some(Collector& collector, std::optional<Error>& failure) {
  try {
    return !failure && collector.poll();
  } catch (const std::exception& error) {
    failure.emplace(error.what());
    return false;
  }
}

// Collects until the program ends. If that fails, the program still runs to its end.
Ending stand_by(Program& program, Collector& collector, std::optional<CrashSupervisor>& crashes,
                std::optional<Error>& failure) {
  bool warned = false;
  for (bool busy = false;;) {
    if (const auto ending = program.wait_for(busy ? 0ms : kPollInterval)) return *ending;
    busy = collect_some(collector, failure);
    if (crashes) crashes->poll();
    if (!warned && collector.early_stop()) {
      log::warning("recording has stopped; the program goes on");
      warned = true;
    }
  }
}

// Returns those that are still there.
std::vector<std::string> wait_for_children(const RecordingFolder& folder, Collector& collector,
                                           std::optional<Error>& failure) {
  const auto deadline = std::chrono::steady_clock::now() + kGraceForChildren;
  for (;;) {
    std::vector<std::string> alive = survivors(folder);
    if (alive.empty() || std::chrono::steady_clock::now() >= deadline) return alive;
    if (!collect_some(collector, failure)) std::this_thread::sleep_for(kPollInterval);
  }
}

void start_program(Program& program, const std::vector<std::string>& command,
                   const RecordingFolder& folder, Attendant* attendant,
                   const std::optional<CrashSupervisor>& crashes) {
  const SavedVariables saved;
  export_recording(folder.path(), folder.ring_folder());
  if (attendant != nullptr) attendant->prepare(folder);
  if (crashes) crashes->prepare();
  program.start(command);
}

// No two of these options go together.
std::unique_ptr<Attendant> attendant_for(const run::Options& options) {
  if (options.read_banks) return bank_reader();
  if (options.nan) return nan_watch();
  return options.capture ? capture_watch(options) : nullptr;
}

}  // namespace

std::string CollectError::with_advice() const {
  return std::string(what()) + "; make the run with: cudatap collect " + folder->path() +
         " -o FILE";
}

void check_run_arguments(const RunArguments& arguments, const std::string& verb) {
  const run::Options& options = arguments.options;
  if (arguments.command.empty()) {
    throw Error(verb + " needs a program: cudatap " + verb + " ./app ARGS");
  }
  if (options.kernel) const KernelPattern well_formed(*options.kernel);
  if (options.cupti == "off" && (options.timing || options.verify)) {
    throw Error("--timing and --verify need CUPTI: leave out --cupti off");
  }
  if (options.max_dump && !options.crash) throw Error("--max-dump needs --crash");
  if (options.nan) check_nan_options(options);
  if (options.read_banks && options.timing) {
    throw Error("--read-banks runs patched kernels, whose times mean nothing: leave out --timing");
  }
}

Recorded record_run(const RunArguments& arguments, const std::string& output,
                    Attendant* attendant) {
  const std::unique_ptr<Attendant> of_option = attendant_for(arguments.options);
  if (of_option) attendant = of_option.get();
  Program program;
  RecordingFolder folder = RecordingFolder::create(
      output.empty() ? ScratchFolder::parent() + "/cudatap" : output,
      {.tool = "cudatap " CUDATAP_VERSION,
       .command = arguments.command,
       .host = host_name(),
       .started = utc_now(),
       .address_randomisation = settle_address_randomisation(arguments.keep_aslr),
       .options = arguments.options});

  std::optional<CrashSupervisor> crashes;
  if (arguments.options.crash || arguments.options.timeout)
    crashes.emplace(arguments.options, folder, program);
  std::optional<Collector> collector;
  try {
    collector.emplace(folder, folder.path() + "/run.json");
    start_program(program, arguments.command, folder, attendant, crashes);
    if (attendant != nullptr) attendant->start();
  } catch (const std::exception& error) {
    if (attendant != nullptr) attendant->finish();
    folder.remove();
    log::error(error.what());
    const auto* refused = dynamic_cast<const StartError*>(&error);
    return {refused != nullptr ? refused->exit_code() : kRunFailed};
  }

  std::optional<Error> failure;
  const Ending ending = stand_by(program, *collector, crashes, failure);
  run::End end{.exit_code = ending.exit_code,
               .signal = ending.signal,
               .duration = monotonic_time() - folder.control().start_time};
  const std::vector<std::string> alive = wait_for_children(folder, *collector, failure);
  if (attendant != nullptr) attendant->finish();
  try {
    if (failure) throw Error(*failure);
    end = collector->finish(end, alive);
    if (end.launches == 0 && !collector->early_stop() && alive.empty()) {
      end.notes.push_back("nothing was recorded: " +
                          why_nothing_was_recorded(folder.control(), arguments.command.front()));
    }
    if (const auto doubt = crashes ? crashes->doubt_about(ending) : std::nullopt)
      end.notes.push_back(*doubt);
    if (!output.empty()) collector->write(end, output);
  } catch (const std::exception& error) {
    collector.reset();
    throw CollectError(error.what(), std::make_shared<RecordingFolder>(std::move(folder)));
  }
  // A process that outlives the run would fill files that nobody reads.
  folder.stop_recording(StopCause::failure, "the run has been written");
  folder.remove();
  const bool timed_out = crashes && crashes->has_timed_out();
  return {timed_out ? kTimedOut : ending.as_exit_code(), end, collector->has_trouble(), timed_out};
}

int run_command(RunArguments arguments) {
  guard_standard_descriptors();
  arguments.options = with_capture_window(arguments.options);
  check_run_arguments(arguments, "run");
  const std::string name = expand_output_name(arguments.output);
  try {
    const Recorded recorded = record_run(arguments, replaceable_output(name));
    if (recorded.end) {
      if (recorded.timed_out) report_hangs(name);
      report_outcome(*recorded.end, name);
      point_to_check(recorded, name);
    }
    return recorded.exit_code;
  } catch (const CollectError& error) {
    throw Error(error.with_advice());
  }
}

}  // namespace cudatap
