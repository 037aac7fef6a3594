#include "cmd/collect/fault_decoder.h"

#include <ranges>

#include "cmd/collect/segment_checks.h"
#include "cmd/post_mortem/post_mortem.h"
#include "common/driver/result_name.h"

namespace cudatap {
namespace {

// Empty if the file is missing, or is not yet that long.
template <class Head>
std::optional<Head> head_of(const std::string& path) {
  if (version_of(path).value_or(FileVersion{}).size < sizeof(Head)) return std::nullopt;
  return CheckedReader(as_bytes(read_file(path)), "a file of a fault").at<Head>(0);
}

}  // namespace

void FaultDecoder::decode(SegmentRecord& record) {
  if (record.type != segment::Fault::kType) damaged_segment("a record has an unknown type");
  const auto raw = record.content.next<segment::Fault>();
  process_.run.writer.write(
      run::Fault{defined(process_.threads, raw.thread), defined(process_.contexts, raw.context),
                 record.time, std::string(record.content.next_string()),
                 static_cast<int32_t>(raw.result), sites_.site_of_thread(raw.thread)});
  process_.run.has_trouble = true;
}

void FaultDecoder::add_progress(const std::vector<ProgressTable>& tables) {
  const auto is_own = [this](const ProgressTable& table) {
    return table.process == process_.index;
  };
  // Tables for only some of its contexts would pass for all that was in flight.
  for (const ProgressTable& table : tables | std::views::filter(is_own)) {
    if (table.refusal == 0 && !table.was_frozen_late) continue;
    const std::string why = table.was_frozen_late
                                ? "the core dump was over before that was noted"
                                : "the driver refused to write to memory behind one, with " +
                                      result_name(static_cast<int32_t>(table.refusal));
    process_.run.notes.insert("it is not known which launches finished: " + why);
    return;
  }
  for (const ProgressTable& table : tables | std::views::filter(is_own)) add_table(table);
}

// A recording that stopped early may lack the context, or some of its streams.
void FaultDecoder::add_table(const ProgressTable& table) {
  if (table.context >= process_.contexts.size()) return;
  run::Progress progress{process_.contexts[table.context], table.is_frozen};
  progress.ended = table.has_ended;
  for (const crashes::Lane& lane : table.busy) {
    if (lane.stream >= process_.streams.size()) return;
    progress.unfinished.push_back({process_.streams[lane.stream], lane.finished, lane.queued});
  }
  process_.run.writer.write(progress);
}

std::optional<run::KeptFile> FaultDecoder::keep(const char* suffix, const char* kept_suffix) {
  const std::string path = crashes::file_of(process_.folder, process_.index, suffix);
  if (version_of(path).value_or(FileVersion{}).size == 0) return std::nullopt;
  const Mapping file(path);
  run::KeptFile kept{hash_of(file.bytes()).hex(), file.size()};
  process_.run.files_beside.emplace(kept.hash + kept_suffix, path);
  return kept;
}

void FaultDecoder::add_core_dump() {
  if (!process_.id) return;
  const auto path = [this](const char* suffix) {
    return crashes::file_of(process_.folder, process_.index, suffix);
  };
  run::CoreDump dump{.process = *process_.id,
                     .core = keep(crashes::kCoreSuffix, run::kCoreFileSuffix),
                     .memory = keep(crashes::kMemorySuffix, run::kMemoryFileSuffix)};
  if (!dump.core && !dump.memory && !version_of(path(crashes::kStoppedSuffix))) return;
  if (const auto stop = head_of<crashes::Stop>(path(crashes::kStoppedSuffix))) {
    dump.time = process_.run.since_start(stop->time);
  }
  if (dump.core) {
    post_mortem::examine(Mapping(path(crashes::kCoreSuffix)).bytes(), dump);
  } else {
    dump.problems.emplace_back("none of the core dump was written");
  }
  if (const auto plan = head_of<crashes::RescuePlan>(path(crashes::kWantedSuffix))) {
    dump.left_out = plan->left_out;
  }
  process_.run.writer.write(dump);
  process_.run.has_trouble = true;
}

}  // namespace cudatap
