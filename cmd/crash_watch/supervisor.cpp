#include "cmd/crash_watch/supervisor.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "cmd/collect/collector.h"
#include "cmd/collect/progress_tables.h"
#include "cmd/collect/survivors.h"
#include "cmd/crash_watch/rescue_plan.h"
#include "cmd/launch/environment.h"
#include "cmd/log/log.h"
#include "cmd/run_reader/reader.h"
#include "common/base/checked_reader.h"

namespace cudatap {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kPulseInterval = 100'000'000;
// The driver reads the state of all threads before it writes a byte.
constexpr uint64_t kPatienceForDump = 30'000'000'000;

// Each would take precedence over what the library sets.
constexpr std::array kDumpVariables = {
    "CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "CUDA_ENABLE_CPU_COREDUMP_ON_EXCEPTION",
    "CUDA_ENABLE_LIGHTWEIGHT_COREDUMP", "CUDA_COREDUMP_FILE", "CUDA_COREDUMP_GENERATION_FLAGS"};

// Fails at once where no driver listens.
bool trigger_dump(const std::string& pipe) {
  const Descriptor end(open(pipe.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  return end.fd() >= 0 && write(end.fd(), "1", 1) == 1;
}

}  // namespace

CrashSupervisor::CrashSupervisor(const run::Options& options, const RecordingFolder& folder,
                                 Program& program)
    : options_(options), folder_(folder), program_(program), last_progress_(monotonic_time()) {
  program.keep_alarm();
}

void CrashSupervisor::prepare() const {
  for (const char* name : kDumpVariables) {
    if (std::getenv(name) == nullptr) continue;
    log::warning(std::string(name) + " is not passed on: cudatap takes the core dump itself");
    unsetenv(name);
  }
  set_variable("CUDA_ENABLE_USER_TRIGGERED_COREDUMP", "1");
  set_variable("CUDA_COREDUMP_PIPE", folder_.ring_folder() + "/%p" + crashes::kTriggerSuffix);
}

void CrashSupervisor::poll() {
  if (has_timed_out()) return;
  answer_rescues();
  const uint64_t now = monotonic_time();
  if (now - pulse_felt_ >= kPulseInterval) feel_pulse();
  const uint64_t limit = options_.timeout.value_or(0);
  if (program_.take_alarm()) {
    time_out(true);
  } else if (limit != 0 && now - folder_.control().start_time >= limit) {
    time_out(false);
  }
}

std::optional<std::string> CrashSupervisor::doubt_about(const Ending& ending) const {
  if (folder_.control().dumps_run_on == 0) return std::nullopt;
  const std::string doubt =
      "this driver may have let the GPU run on after its core dump, and done work that the fault "
      "would have stopped";
  // A shell or a launcher passes the signal on as an exit code.
  return ending.as_exit_code() == 128 + SIGSEGV ? doubt + "; the SIGSEGV may be the driver's too"
                                                : doubt;
}

uint64_t CrashSupervisor::feel_pulse() {
  pulse_felt_ = monotonic_time();
  uint64_t pulse = 0;
  uint64_t first_busy = pulse_felt_;
  for (const ProgressTable& table : progress_tables(folder_.path())) {
    pulse += table.pulse;
    uint64_t& since = busy_since_.try_emplace(table.path, pulse_felt_).first->second;
    if (table.busy.empty() || table.has_ended) since = pulse_felt_;
    first_busy = std::min(first_busy, since);
  }
  if (std::exchange(pulse_, pulse) != pulse) last_progress_ = pulse_felt_;
  return pulse_felt_ - std::max(last_progress_, first_busy);
}

void CrashSupervisor::answer_rescues() {
  const Control& control = folder_.control();
  if (std::exchange(rescues_seen_, control.rescues_asked) == rescues_seen_) return;
  for (uint32_t process = 0; process < control.processes; ++process) {
    const auto stop =
        version_of(crashes::file_of(folder_.path(), process, crashes::kStoppedSuffix));
    if (stop && stop->size == sizeof(crashes::Stop) && rescued_.insert(process).second)
      answer_rescue(process);
  }
}

// A second collector makes a run of all that has been recorded so far.
void CrashSupervisor::answer_rescue(uint32_t process) {
  const auto path = [&](const char* suffix) {
    return crashes::file_of(folder_.path(), process, suffix);
  };
  if (!has_timed_out()) log::info("the GPU has faulted; saving its state and memory");
  PlannedRescue plan;
  try {
    const std::string stop_file = read_file(path(crashes::kStoppedSuffix));
    const auto stop =
        CheckedReader(as_bytes(stop_file), "the notice of a fault").at<crashes::Stop>(0);
    Collector collector(folder_, path(".draft"));
    collector.write_so_far(path(".json"));
    const run_file::Run run = run_file::read_run(path(".json"), run_file::Detail::timeline);
    unlink(path(".json").c_str());
    // After an exec, the latest process with that pid.
    const auto own = std::ranges::find(run.processes.rbegin(), run.processes.rend(), stop.pid,
                                       &run::Process::pid);
    if (own != run.processes.rend())
      plan = plan_rescue(run, own->id, stop.dumps_memory != 0, folder_.control().max_dump);
  } catch (const std::exception& failure) {
    log::warning(std::string("no memory is saved but the core dump's own: ") + failure.what());
  }
  try {
    File draft(path(".plan"), O_WRONLY | O_CREAT);
    draft.write_at(0, bytes_of(plan.totals));
    draft.write_at(sizeof plan.totals, std::as_bytes(std::span(plan.stretches)));
  } catch (const SystemError&) {
    // The library takes a file that is cut short for a refusal.
  }
  std::rename(path(".plan").c_str(), path(crashes::kWantedSuffix).c_str());
}

void CrashSupervisor::take_dumps() {
  const Control& control = folder_.control();
  const uint32_t written_before = control.dumps_written;
  std::set<uint32_t> dumping;
  const auto core_of = [this](uint32_t process) {
    return crashes::file_of(folder_.path(), process, crashes::kCoreSuffix);
  };
  uint32_t awaited = 0;
  for (const ProgressTable& table : progress_tables(folder_.path())) {
    if (table.has_ended || (table.busy.empty() && table.refusal == 0) ||
        !dumping.insert(table.process).second)
      continue;
    if (table.is_frozen) continue;
    if (trigger_dump(folder_.ring_folder() + '/' + std::to_string(table.pid) +
                     crashes::kTriggerSuffix))
      ++awaited;
  }
  uint64_t size = 0;
  const auto is_over = [&] {
    return control.dumps_written >= written_before + awaited &&
           control.dumps_written >= control.dumps_begun;
  };
  for (uint64_t changed = monotonic_time(); !is_over();) {
    answer_rescues();
    uint64_t grown = 0;
    for (const uint32_t process : dumping) {
      for (const std::string& file :
           {core_of(process), crashes::file_of(folder_.path(), process, crashes::kMemorySuffix)}) {
        grown += version_of(file).value_or(FileVersion{}).size;
      }
    }
    if (std::exchange(size, grown) != grown) changed = monotonic_time();
    if (program_.is_interrupted_within(10ms) || monotonic_time() - changed > kPatienceForDump) {
      return log::warning(
          "the driver has not finished its core dump, so where the warps stand may not be known");
    }
  }
}

void CrashSupervisor::time_out(bool by_signal) {
  end_orphaned_tables(folder_.path());
  folder_.note_timeout(feel_pulse(), by_signal);
  log::warning("the time is up; ending the program");
  take_dumps();
  program_.kill_with_descendants([this] { return surviving_pids(folder_); });
}

}  // namespace cudatap
