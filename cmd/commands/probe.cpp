#include "cmd/commands/probe.h"

#include <bit>
#include <csignal>
#include <filesystem>

#include "cmd/collect/recording_folder.h"
#include "cmd/input/forms.h"
#include "cmd/launch/core_dumps.h"
#include "cmd/launch/environment.h"
#include "cmd/launch/output_path.h"
#include "cmd/log/log.h"
#include "cmd/probing/advice.h"
#include "cmd/probing/patcher.h"
#include "cmd/probing/preflight.h"
#include "cmd/probing/record_stream.h"
#include "cmd/render/probes/printer.h"
#include "cmd/render/probes/summary_text.h"

namespace cudatap {
namespace {

// How long the GPU waits for a reader that makes no progress.
constexpr std::chrono::seconds kPatience(1);
constexpr uint64_t kLargestBuffer = uint64_t{4} << 30;

uint32_t ring_capacity(uint64_t buffer_size) {
  const uint64_t chunks = buffer_size / sizeof(probe_log::Chunk);
  if (chunks < probe_log::kLeastCapacity || buffer_size > kLargestBuffer ||
      !std::has_single_bit(buffer_size)) {
    throw Error("--buffer takes a power of two from " +
                std::to_string(probe_log::kLeastCapacity * sizeof(probe_log::Chunk) >> 10) +
                "K to 4G");
  }
  return static_cast<uint32_t>(chunks);
}

// Empty if every kernel matches.
std::optional<std::string> kernels_of(const std::vector<probe_plan::Probe>& probes) {
  std::set<std::string> patterns;
  for (const probe_plan::Probe& probe : probes) patterns.insert(probe.kernel);
  if (patterns.contains("")) return std::nullopt;
  std::string any;
  for (const std::string& pattern : patterns) any += (any.empty() ? "" : "|") + pattern;
  return any;
}

// Neither need exist yet, and a symbolic link may lead to where the other will be.
bool name_one_file(const std::string& one, const std::string& other) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  const auto resolved = [&](std::filesystem::path path) {
    for (int links = 0; links < kMostLinks && is_symlink(path, ignored); ++links) {
      path = path.parent_path() / read_symlink(path, ignored);
    }
    const std::filesystem::path whole = weakly_canonical(absolute(path, ignored), ignored);
    return whole.empty() ? path : whole;
  };
  return resolved(one) == resolved(other);
}

// A file that passes the size limit is then an error, and not cudatap's end.
void block_file_size_signal() {
  sigset_t signals{};
  sigemptyset(&signals);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

// Serves the program's library, and prints what the GPU logs.
class Probing final : public Attendant {
 public:
  Probing(const ProbeArguments& arguments, probing::Planner& planner, const std::string& output)
      : arguments_(arguments),
        planner_(planner),
        patcher_(planner, sites_, arguments.self_test),
        destination_(output),
        notation_(output.empty() ? render::text_notation(arguments.by_thread)
                                 : render::json_notation(arguments.run.command, arguments.probes)),
        has_record_(arguments.probes.size()) {}

  void prepare(const RecordingFolder& folder) override {
    control_ = &folder.control();
    folder.ask_for_probes();
    stream_.emplace(folder.path(), folder.control(), sites_,
                    arguments_.drops ? std::chrono::seconds(0) : kPatience,
                    [this](probing::Batch batch) { take(std::move(batch)); });
    server_.emplace(
        folder.path(), ring_capacity(arguments_.buffer_size),
        probe_server::Handlers{
            [this](const probe_server::PatchRequest& request) { return patcher_.patch(request); },
            [this](probe_server::SharedRing ring) { stream_->add_ring(std::move(ring)); },
            [this](const std::string& kernel, const std::string& why) {
              const std::lock_guard lock(mutex_);
              summary_.not_probed[why].insert(kernel);
            }});
  }

  void start() override {
    block_file_size_signal();
    printer_.emplace(*notation_, destination_,
                     render::PrintOptions{arguments_.by_thread, arguments_.first});
    stream_->start();
    server_->start();
  }

  void finish() override {
    server_.reset();
    if (!printer_) return;
    stream_->finish();
    summary_.shown = printer_->flush();
    summary_.records = stream_->counts();
    summary_.kernels = patcher_.outcomes();
    summary_.unprobed_launches = control_->unprobed_launches;
    summary_.launches = control_->probed_launches + summary_.unprobed_launches;
    summary_.warnings = idle_probes();
    summary_.notes = probing::silent_probes(planner_.probes(), summary_.kernels, has_record_);
    if (!stream_->failure().empty()) {
      summary_.warnings.push_back("later records were not read: " + stream_->failure());
    }
    for (const std::string& name : planner_.unused_signatures()) {
      summary_.warnings.push_back("--signature declares " + name + ", which was not probed");
    }
  }

  // Adds what the recording tells, and ends the output.
  const probing::Summary& conclude(const run::End& end) {
    summary_.exit_code = end.exit_code;
    summary_.signal = end.signal;
    for (const std::string& note : end.notes) summary_.warnings.push_back(note);
    for (const run::Gap& gap : end.gaps) {
      summary_.warnings.push_back("launches may have run without probes: " + gap.message);
    }
    printer_->end(summary_);
    return summary_;
  }

 private:
  void take(probing::Batch batch) {
    for (const probing::Record& record : batch.records) {
      has_record_[record.site->planned.probe] = true;
    }
    printer_->take(std::move(batch));
  }

  std::vector<std::string> idle_probes() const {
    std::set<std::string> launched = stream_->passed_over();
    for (const auto& [why, kernels] : summary_.not_probed) {
      launched.insert(kernels.begin(), kernels.end());
    }
    const bool is_filtered = control_->launch_skip != 0 || control_->range[0] != '\0' ||
                             control_->launch_count != Control::kUnlimited;
    return probing::idle_probes(planner_.probes(), summary_.kernels, launched, is_filtered);
  }

  const ProbeArguments& arguments_;
  probing::Planner& planner_;
  const Control* control_ = nullptr;
  probing::Sites sites_;
  probing::Patcher patcher_;
  render::Destination destination_;
  std::unique_ptr<render::Notation> notation_;
  // By probe
  std::vector<bool> has_record_;
  std::mutex mutex_;
  probing::Summary summary_;
  // Each feeds the one before it.
  std::optional<render::Printer> printer_;
  std::optional<probing::RecordStream> stream_;
  std::optional<probe_server::Server> server_;
};

}  // namespace

int probe_command(const ProbeArguments& arguments) {
  guard_standard_descriptors();
  RunArguments run = arguments.run;
  check_run_arguments(run, "probe");
  ring_capacity(arguments.buffer_size);
  probing::Planner planner(arguments.probes, arguments.signatures);
  run.options.kernel = kernels_of(arguments.probes);
  const std::string output = arguments.output.empty() ? "" : expand_output_name(arguments.output);
  input::refuse_name_of_compressed(output);
  const std::string kept =
      run.output.empty() ? "" : replaceable_output(expand_output_name(run.output));
  if (!kept.empty() && !output.empty() && name_one_file(kept, output)) {
    throw Error("-o and --keep-run name the same file, " + output);
  }
  probing::try_probes(planner, run.command);
  std::optional<CoreDumps> dumps;
  if (std::ranges::any_of(arguments.probes, &probe_plan::Probe::breaks)) dumps.emplace(run.command);

  Probing probing(arguments, planner, output);
  try {
    const Recorded recorded = record_run(run, kept, &probing);
    if (recorded.end) render::report_probing(probing.conclude(*recorded.end), output);
    for (const std::string& message : dumps ? dumps->messages() : std::vector<std::string>()) {
      log::info(message);
    }
    return recorded.exit_code;
  } catch (const CollectError& error) {
    render::report_probing(probing.conclude({}), output);
    if (!kept.empty()) throw Error(error.with_advice());
    error.folder->remove();
    throw;
  }
}

}  // namespace cudatap
