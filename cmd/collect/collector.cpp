#include "cmd/collect/collector.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <list>
#include <queue>

#include "cmd/collect/bank_log.h"
#include "cmd/collect/kept_files.h"
#include "cmd/collect/nan_log.h"
#include "cmd/collect/process_decoder.h"
#include "cmd/collect/saved_log.h"
#include "cmd/collect/spare_segments.h"
#include "cmd/wording/counts.h"

namespace cudatap {
namespace {

// Records are left alone for this long. By then every process has committed its earlier ones, so
// they merge in order, and the collector is off the cache lines that the program is writing.
constexpr uint64_t kSettlingTime = 30'000'000;
// Between batches, cudatap passes signals on.
constexpr size_t kBatch = 20'000;
// These keep the file's ending within the room that RunWriter holds for it.
constexpr size_t kMostRemarks = 8;
constexpr size_t kLongestMessage = 500;
// A process counts itself just before it makes its first file. A count that is further ahead of
// the files than this is damage.
constexpr size_t kMostStartingProcesses = 4096;

std::vector<std::string> abridged(const std::set<std::string>& messages) {
  std::vector<std::string> kept;
  for (const std::string& message : messages) {
    if (kept.size() == kMostRemarks) {
      kept.push_back("and " + std::to_string(messages.size() - kMostRemarks) + " more");
      break;
    }
    kept.push_back(message.size() > kLongestMessage ? message.substr(0, kLongestMessage) + "..."
                                                    : message);
  }
  return kept;
}

size_t files_in(const std::string& folder) {
  std::error_code unreadable;
  return std::distance(std::filesystem::directory_iterator(folder, unreadable), {});
}

run::Gap gap_for(StopCause cause, const std::string& detail) {
  switch (cause) {
    case StopCause::max_size:
      return {"max_size", "recording stopped at --max-size; the program went on"};
    case StopCause::disk_full:
      return {"disk_full", "recording stopped for lack of disk space (" + detail + ")"};
    default:
      return {"failure", "recording stopped on a failure (" + detail + ")"};
  }
}

}  // namespace

struct Collector::State {
  struct Source {
    Source(RunInProgress& run, GraphTotals& graphs, const std::string& folder, uint32_t index)
        : decoder(run, graphs, folder, index) {}

    ProcessDecoder decoder;
    bool damaged = false;
  };

  State(const RecordingFolder& recording, const std::string& draft_path)
      : folder(recording),
        control(recording.control()),
        writer(draft_path, recording.header_json(), control.max_size),
        run(writer, control.start_time),
        banks(run, recording.path()) {}

  // Runs `step` on a source. Damage ends that source alone.
  template <class Step>
  void guarded(Source& source, const Step& step) {
    if (source.damaged) return;
    try {
      step(source.decoder);
    } catch (const Error& failure) {
      // A run file that cannot be written is no fault of the source.
      if (writer.broken()) throw;
      source.damaged = true;
      damage.insert("a process's later records are lost: " + std::string(failure.what()));
    }
  }

  void find_processes() {
    size_t count = control.processes;
    if (count > sources.size() + kMostStartingProcesses) {
      count = std::min(count, files_in(folder.path()) + kMostStartingProcesses);
    }
    while (sources.size() < count) {
      sources.emplace_back(run, graphs, folder.path(), static_cast<uint32_t>(sources.size()));
    }
  }

  // Converts up to `most` records from before `until`, oldest first, and returns how many.
  size_t merge(uint64_t until, size_t most, bool last_chance) {
    using Next = std::pair<uint64_t, Source*>;
    std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
    const auto enqueue = [&](Source& source) {
      const std::optional<uint64_t> time = source.decoder.next_time();
      if (time && *time <= until) queue.emplace(*time, &source);
    };
    find_processes();
    for (Source& source : sources) {
      guarded(source, [](ProcessDecoder& decoder) { decoder.read_late(); });
      guarded(source, [&](ProcessDecoder&) { enqueue(source); });
    }
    size_t converted = 0;
    while (!queue.empty() && converted < most && writer.cut() == StopCause::none) {
      Source& source = *queue.top().second;
      queue.pop();
      // A process that has to wait drops out of this round, and holds up no other.
      guarded(source, [&](ProcessDecoder& decoder) {
        if (!decoder.decode_next(last_chance)) return;
        ++converted;
        enqueue(source);
      });
    }
    return converted;
  }

  void read_banks(size_t most) {
    try {
      banks.decode(most);
    } catch (const Error& failure) {
      if (writer.broken()) throw;
      run.notes.insert("later measured banks are lost: " + std::string(failure.what()));
    }
  }

  void add_progress() {
    const std::vector<ProgressTable> tables = progress_tables(folder.path());
    for (Source& source : sources) {
      guarded(source, [&](ProcessDecoder& decoder) { decoder.faults().add_progress(tables); });
    }
  }

  void add_crashes() {
    if (control.watches_crashes == 0) return;
    add_progress();
    for (Source& source : sources) {
      guarded(source, [](ProcessDecoder& decoder) { decoder.faults().add_core_dump(); });
    }
    if (control.timed_out == 0) return;
    writer.write(run::Timeout{run.since_start(control.timed_out), control.idle_time,
                              control.timed_out_by_signal != 0});
    run.has_trouble = true;
  }

  run::Verification verification() const {
    run::Verification total;
    bool cut_short = false;
    for (const Source& source : sources) {
      const segment::Tally& tally = source.decoder.tally();
      total.kernels += tally.kernels;
      total.missing += tally.missing;
      total.finished |= tally.finished != 0;
      cut_short |= source.decoder.had_context() && tally.finished == 0;
    }
    total.finished &= !cut_short;
    return total;
  }

  const RecordingFolder& folder;
  const Control& control;
  RunWriter writer;
  RunInProgress run;
  BankLogDecoder banks;
  GraphTotals graphs;
  std::list<Source> sources;
  std::set<std::string> damage;
};

Collector::Collector(const RecordingFolder& folder, const std::string& draft_path)
    : state_(std::make_unique<State>(folder, draft_path)) {}

Collector::~Collector() = default;

bool Collector::poll() {
  const RunWriter& writer = state_->writer;
  if (writer.cut() != StopCause::none) return false;
  supply_spare_segments(state_->folder);
  const size_t converted = state_->merge(monotonic_time() - kSettlingTime, kBatch, false);
  if (state_->control.probes != 0) state_->read_banks(kBatch);
  if (writer.cut() != StopCause::none) {
    state_->folder.stop_recording(writer.cut(), writer.cut_message());
  }
  return converted == kBatch;
}

std::optional<run::Gap> Collector::early_stop() const {
  const RunWriter& writer = state_->writer;
  if (writer.cut() != StopCause::none) return gap_for(writer.cut(), writer.cut_message());
  const Control& control = state_->control;
  if (control.stop == StopCause::none) return std::nullopt;
  const std::string_view message(control.stop_message.data(), kLongestMessage);
  return gap_for(control.stop, std::string(message.substr(0, message.find('\0'))));
}

bool Collector::has_trouble() const {
  return state_->run.has_trouble;
}

run::End Collector::finish(run::End end, const std::vector<std::string>& alive) {
  State& state = *state_;
  // The bound ends this also where a process is still launching.
  state.merge(alive.empty() ? UINT64_MAX : monotonic_time(), SIZE_MAX, true);
  state.read_banks(SIZE_MAX);
  state.add_crashes();
  add_nan_records(state.run, state.folder.path(), end);
  add_saved_records(state.run, state.folder.path(), end);
  const RunInProgress& run = state.run;
  end.duration = std::max(end.duration, run.last_time);
  end.launches = run.launches;
  end.launches_seen = std::max(run.launches, state.control.launches.load());

  if (auto gap = early_stop()) end.gaps.push_back(std::move(*gap));
  for (std::string& message : abridged(state.damage)) {
    end.gaps.push_back({"failure", std::move(message)});
  }
  if (!alive.empty()) {
    const std::string others =
        alive.size() > 1 ? " and " + grouped(alive.size() - 1) + " more" : "";
    end.gaps.push_back({"interrupted", "the run was written before " + alive.front() + others +
                                           " had ended; later launches are not in it"});
  }
  if (access((state.folder.path() + kElsewhereFile).c_str(), F_OK) == 0) {
    end.gaps.push_back({"missed",
                        "processes on other machines are not recorded; start cudatap on each, "
                        "with %r or %h in the output's name"});
  }
  for (std::string& message : abridged(run.missed)) {
    end.gaps.push_back({"missed", std::move(message)});
  }
  state.graphs.add_to(end);

  for (std::string& message : abridged(run.notes)) end.notes.push_back(std::move(message));
  if (run.unknown_snapshots != 0) {
    end.notes.push_back("the constants of " +
                        count_of(run.unknown_snapshots, "launch", "launches") + " are unknown");
  }
  state.banks.add_to(end);
  if (state.control.verify != 0) end.verify = state.verification();
  return end;
}

void Collector::write_so_far(const std::string& output) {
  State& state = *state_;
  state.merge(monotonic_time(), SIZE_MAX, true);
  state.add_progress();
  state.writer.finish({.launches = state.run.launches, .launches_seen = state.control.launches},
                      output);
}

void Collector::write(run::End& end, const std::string& output) {
  State& state = *state_;
  // Those of captured launches are kept whatever --max-size leaves.
  std::erase_if(state.run.cubins, [&state](const std::string& hash) {
    return state.run.files_beside.contains(hash + kCubinSuffix);
  });
  const size_t left_out =
      keep_cubins(state.run.cubins, state.folder.path(), output, state.writer.spare_size());
  if (left_out != 0) {
    end.notes.push_back(count_of(left_out, "cubin was", "cubins were") +
                        " not kept beside the run, for lack of room; only sass needs them");
  }
  std::set<std::string> kept;
  std::set<std::string> lost;
  for (const auto& [name, path] : state.run.files_beside) {
    kept.insert(name);
    if (!keep_file(path, name, output))
      lost.insert(name + " was not kept beside the run, for lack of room");
  }
  for (std::string& message : abridged(lost)) end.notes.push_back(std::move(message));
  state.writer.finish(end, output);
  remove_other_files(state.run.cubins, kept, output);
}

}  // namespace cudatap
