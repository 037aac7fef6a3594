#include "cmd/commands/capture_watch.h"

#include <fmt/core.h>

#include "cmd/capturing/capturer.h"
#include "cmd/collect/recording_folder.h"
#include "cmd/log/log.h"
#include "cmd/serving/connections.h"
#include "cmd/wording/counts.h"
#include "common/base/kernel_pattern.h"
#include "common/base/printable.h"

namespace cudatap {
namespace {

constexpr uint64_t kDefaultMaxCapture = uint64_t{16} << 30;

void warn_of_launches(const std::map<std::string, std::vector<uint64_t>>& by_reason,
                      const char* lack) {
  constexpr size_t kMostReasons = 8;
  size_t told = 0;
  for (const auto& [reason, launches] : by_reason) {
    if (told++ == kMostReasons)
      return log::warning("replay tells the reason for each of the others");
    const std::string more =
        launches.size() > 1 ? fmt::format(" and {} more", grouped(launches.size() - 1)) : "";
    log::warning(fmt::format("{} launch {}{}: {}", lack, std::ranges::min(launches), more,
                             printable(reason)));
  }
}

class CaptureWatch final : public Attendant {
 public:
  explicit CaptureWatch(uint64_t cap) : cap_(cap) {}

  void prepare(const RecordingFolder& folder) override {
    control_ = &folder.control();
    capturer_.emplace(folder.path(), cap_);
    connections_.emplace(folder.path(), saving_protocol::kSocket,
                         [this](const Descriptor& socket) { capturer_->serve(socket); });
  }

  void start() override {
    connections_->start();
    has_started_ = true;
  }

  void finish() override {
    connections_.reset();
    if (!has_started_) return;
    const capturing::Tally tally = capturer_->tally();
    warn_of_launches(tally.refused, "could not capture");
    warn_of_launches(tally.without_outputs, "the outputs are missing of");
    if (tally.saved != 0) {
      log::info(fmt::format("captured {}, in {}", count_of(tally.saved, "launch", "launches"),
                            count_of(tally.stored_size, "byte")));
    } else if (tally.refused.empty()) {
      const uint64_t matches = control_->launches_to_save;
      log::warning(matches == 0 ? "--capture matched no launch"
                                : "--capture matched " + count_of(matches, "launch", "launches") +
                                      ", and --launch-skip and --launch-count left none");
    }
  }

 private:
  uint64_t cap_;
  const Control* control_ = nullptr;
  bool has_started_ = false;
  std::optional<capturing::Capturer> capturer_;
  std::optional<serving::Connections> connections_;
};

}  // namespace

run::Options with_capture_window(run::Options options) {
  if (!options.capture) {
    if (options.max_capture) throw Error("--max-capture needs --capture");
    return options;
  }
  const KernelPattern well_formed(*options.capture, "--capture");
  if (options.nan || options.read_banks) {
    throw Error(
        fmt::format("{} runs patched kernels, and --capture is for those of the program: "
                    "make one run with each",
                    options.nan ? "--nan" : "--read-banks"));
  }
  options.capture_skip = std::exchange(options.launch_skip, 0);
  options.capture_count = std::exchange(options.launch_count, std::nullopt);
  return options;
}

std::unique_ptr<Attendant> capture_watch(const run::Options& options) {
  return std::make_unique<CaptureWatch>(options.max_capture.value_or(kDefaultMaxCapture));
}

}  // namespace cudatap
