#include "cmd/commands/nan_watch.h"

#include <condition_variable>
#include <deque>

#include "cmd/collect/nan_log.h"
#include "cmd/collect/recording_folder.h"
#include "cmd/log/log.h"
#include "cmd/nan_probes/stories.h"
#include "cmd/probing/patcher.h"
#include "cmd/probing/record_stream.h"
#include "cmd/sass/nvdisasm.h"
#include "cmd/wording/counts.h"

namespace cudatap {
namespace {

// In chunks: 16 MiB.
constexpr uint32_t kRingForNans = 1 << 20;
constexpr std::chrono::seconds kPatienceForNans(2);
constexpr std::chrono::seconds kTimeBetweenSaves(1);

class NanWatch final : public Attendant {
 public:
  void prepare(const RecordingFolder& folder) override {
    folder.ask_for_probes();
    folder_ = folder.path();
    stream_.emplace(folder.path(), folder.control(), sites_, kPatienceForNans,
                    [this](const probing::Batch& batch) { keep(batch); });
    server_.emplace(
        folder.path(), kRingForNans,
        probe_server::Handlers{
            [this](const probe_server::PatchRequest& request) { return patcher_.patch(request); },
            [this](probe_server::SharedRing ring) { stream_->add_ring(std::move(ring)); },
            [this](const std::string& kernel, const std::string& why) {
              const std::lock_guard lock(mutex_);
              not_probed_.emplace(kernel, why);
            }});
  }

  void start() override {
    stream_->start();
    server_->start();
    // So that `collect` has most of it if cudatap is killed.
    saver_ = std::jthread([this](const std::stop_token& stop) {
      std::condition_variable_any woken;
      std::unique_lock lock(mutex_);
      while (
          !woken.wait_for(lock, stop, kTimeBetweenSaves, [&] { return stop.stop_requested(); })) {
        if (std::exchange(has_news_, false)) save({});
      }
    });
  }

  void finish() override {
    saver_ = {};
    server_.reset();
    if (!stream_) return;
    stream_->finish();
    save(final_coverage());
  }

 private:
  probe_plan::Plan plan(const probe_plan::Subject& subject) {
    auto [plan, watches] = nan_probes::plan_nan_watch(subject.code);
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < watches.size(); ++i) {
      plan.planned[i].probe = static_cast<uint32_t>(watches_.size());
      watches_.push_back(std::move(watches[i]));
    }
    return std::move(plan);
  }

  void keep(const probing::Batch& batch) {
    const std::lock_guard lock(mutex_);
    for (const probing::Record& record : batch.records) {
      auto sighting = nan_probes::Sighting::in(record, watches_[record.site->planned.probe]);
      if (!sighting) continue;
      stories_.add(record.launch, std::move(*sighting));
      has_news_ = true;
    }
  }

  run::NanCoverage final_coverage() {
    const probing::RecordCounts& counts = stream_->counts();
    run::NanCoverage coverage{.is_final = true, .records = counts.read};
    for (const probing::KernelOutcome& outcome : patcher_.outcomes()) {
      coverage.kernels += outcome.probed != 0 ? 1 : 0;
      coverage.sites += outcome.probed;
      if (!outcome.failure.empty()) coverage.gaps.push_back({outcome.name, outcome.failure});
      for (const auto& [why, count] : outcome.skipped) {
        coverage.gaps.push_back({outcome.name, why, count});
      }
    }
    for (const auto& [kernel, why] : not_probed_) coverage.gaps.push_back({kernel, why});
    const auto add_gap = [&coverage](std::string why) {
      coverage.gaps.push_back({"", std::move(why)});
    };
    if (counts.dropped != 0) {
      add_gap(count_of(counts.dropped, "record was", "records were") +
              " dropped, since cudatap could not keep up");
    }
    if (const uint64_t cut = counts.torn + counts.unfinished; cut != 0) {
      add_gap(count_of(cut, "record was", "records were") + " only begun when a kernel was ended");
    }
    if (counts.damaged_bytes != 0) add_gap("the program overwrote some of the records");
    if (!stream_->failure().empty()) add_gap("later records were not read: " + stream_->failure());
    return coverage;
  }

  void save(run::NanCoverage coverage) {
    try {
      const nan_probes::Stories::Told told = stories_.told();
      coverage.gaps.insert(coverage.gaps.end(), told.gaps.begin(), told.gaps.end());
      write_nan_log(folder_, told.nans, coverage);
    } catch (const std::exception& failure) {
      if (!std::exchange(has_warned_, true)) {
        log::warning(std::string("what --nan saw is not kept: ") + failure.what());
      }
    }
  }

  std::string folder_;
  probing::Planner planner_{[this](const probe_plan::Subject& subject) { return plan(subject); }};
  probing::Sites sites_;
  probing::Patcher patcher_{planner_, sites_};

  std::mutex mutex_;
  // By PlannedSite::probe
  std::deque<nan_probes::Watch> watches_;
  nan_probes::Stories stories_;
  std::set<std::pair<std::string, std::string>> not_probed_;
  bool has_news_ = false;
  bool has_warned_ = false;

  std::optional<probing::RecordStream> stream_;
  std::optional<probe_server::Server> server_;
  std::jthread saver_;
};

}  // namespace

void check_nan_options(const run::Options& options) {
  if (options.timing) {
    throw Error("--nan runs patched kernels, whose times mean nothing: leave out --timing");
  }
  if (options.read_banks) {
    throw Error("--nan and --read-banks each patch the kernels: make one run with each");
  }
  if (options.crash || options.timeout) {
    throw Error(std::string("--nan runs patched kernels, in which ") +
                (options.crash ? "--crash" : "--timeout") +
                " would name the wrong instruction: make one run with each");
  }
  sass::require_nvdisasm();
}

std::unique_ptr<Attendant> nan_watch() {
  return std::make_unique<NanWatch>();
}

}  // namespace cudatap
