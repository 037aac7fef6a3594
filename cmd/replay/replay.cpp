#include "cmd/replay/replay.h"

#include <fmt/format.h>

#include <unordered_set>

#include "cmd/blobs/blobs.h"
#include "cmd/replay_gpu/loaded_kernel.h"
#include "cmd/replay_gpu/restored_memory.h"
#include "cmd/wording/counts.h"
#include "common/base/printable.h"
#include "common/driver/result_name.h"

namespace cudatap::replay {
namespace {

using diff::Verdict;

// What holds the GPU's resources. Letting go of those would wait for a kernel that hangs.
struct OnGpu {
  OnGpu(Gpu& gpu, const Plan& plan) : memory(gpu, plan), kernel(gpu, plan) {}

  RestoredMemory memory;
  LoadedKernel kernel;
};

// Equal hashes make it needless to read these. But a capture that has lost one is not whole.
void check_outputs_are_kept(Gpu& gpu, const Plan& plan) {
  const std::vector<run::Piece>& pieces = plan.saved->pieces;
  gpu.workers().for_each(pieces.size(), [&](size_t i) {
    if (!pieces[i].after) return;
    thread_local ByteBuffer content;
    content.resize(pieces[i].size);
    blobs::read_into(plan.folder, *pieces[i].after, content);
  });
}

void run_all(Gpu& gpu, const Subject& subject, const Planned& planned, const Settings& settings,
             Report& report) {
  const Plan& plan = planned.plan;
  const bool has_outputs = subject.saved.has_outputs();
  const std::vector<Section> sections = sections_of(subject, settings.type);
  check_outputs_are_kept(gpu, plan);
  auto held = std::make_unique<OnGpu>(gpu, plan);
  std::unordered_set<Hash> outcomes;
  while (report.runs < settings.runs) {
    held->memory.restore();
    const KernelRun ran = held->kernel.run(settings.timeout);
    ++report.runs;
    report.result = ran.result;
    if (ran.result != CUDA_SUCCESS) break;
    report.microseconds.push_back(ran.microseconds);
    Comparer comparer(plan, sections, settings.tolerance, planned.changes.empty());
    const Hash outputs = held->memory.read([&](size_t piece, Bytes content) {
      if (has_outputs) comparer.add(piece, content);
    });
    outcomes.insert(outputs);
    Comparison comparison = comparer.result();
    const bool differs = comparison.differs();
    if (report.runs == 1 || (differs && report.differing_runs == 0)) {
      report.comparison = std::move(comparison);
      report.outputs = outputs;
    }
    report.differing_runs += differs ? 1 : 0;
  }
  report.outcomes = outcomes.size() + (report.result != CUDA_SUCCESS ? 1 : 0);
  report.is_still_running = !report.result;
  // The process is about to end.
  [[maybe_unused]] static const OnGpu* abandoned = nullptr;
  if (report.is_still_running) abandoned = held.release();
  std::ranges::sort(report.microseconds);
}

std::string how_it_ended(const run::Result& result) {
  return !result        ? "did not end"
         : *result == 0 ? "ran to its end"
                        : "faulted with " + result_name(*result);
}

std::pair<Verdict, std::string> judge_endings(const run::SavedLaunch& saved, const Planned& planned,
                                              const Report& report) {
  const std::string replayed = how_it_ended(report.result);
  if (report.runs > 1 && report.result != CUDA_SUCCESS) {
    return {Verdict::different,
            fmt::format("run {} {}, and those before it ran to their end", report.runs, replayed)};
  }
  if (!saved.result) {
    return {Verdict::unknown, fmt::format("the replay {}, but the recording has no end: {}",
                                          replayed, printable(saved.no_outputs))};
  }
  if (report.result == saved.result) return {Verdict::same, "it " + replayed + ", as it did then"};
  const std::string both = fmt::format("the replay {}, and the recorded launch {}", replayed,
                                       how_it_ended(saved.result));
  if (!planned.changes.empty() || !planned.doubts.empty()) return {Verdict::different, both};
  const char* cause = !report.result ? "It may wait for the host or for another kernel"
                      : saved.result == CUDA_SUCCESS
                          ? "It may use memory that no pointer leads to, as by reading past the "
                            "end of a buffer, and that is not saved"
                          : "The fault may depend on timing, or be in a page that a replay maps "
                            "whole and for writing";
  return {Verdict::unknown, both + ". " + cause};
}

std::pair<Verdict, std::string> judge(const run::SavedLaunch& saved, const Planned& planned,
                                      const Report& report) {
  if (report.result != CUDA_SUCCESS || saved.result != CUDA_SUCCESS) {
    return judge_endings(saved, planned, report);
  }
  if (saved.has_outputs() && report.differing_runs != 0) return {Verdict::different, ""};
  if (const uint64_t beside = report.comparison.changed_by_others) {
    return {Verdict::unknown,
            "its buffers agree, but " + count_of(beside, "byte") +
                " beside them changed while it was recorded, and not in the replay: other work did "
                "that, or a stray write of its own that does not always happen"};
  }
  if (saved.has_outputs()) return {Verdict::same, ""};
  return {Verdict::unknown, "the recording lacks its outputs: " + printable(saved.no_outputs)};
}

// Agreement dispels a doubt, unless that is of memory which was not compared. An unchanged launch
// that ran to its end is taken to have done the same there.
void weigh_doubts(const Planned& planned, Report& report) {
  const bool agrees = report.verdict == Verdict::same;
  const std::vector<std::string>& doubts = agrees ? planned.unsaved : planned.doubts;
  if (doubts.empty()) return;
  const std::string all = fmt::format("{}", fmt::join(doubts, "; "));
  if (agrees && planned.changes.empty() && report.result == CUDA_SUCCESS) {
    return report.notes.push_back("only the saved memory was compared: " + all);
  }
  if (report.reason.empty())
    report.reason = agrees ? "the saved memory agrees" : "the outputs differ";
  report.reason += ", but the replay may be wrong: " + all;
  report.verdict = Verdict::unknown;
}

void add_notes(const Planned& planned, const Settings& settings, Report& report) {
  const Comparison& comparison = report.comparison;
  if (report.recorded_result.value_or(0) != 0 && report.result == 0 && !planned.changes.empty()) {
    report.notes.emplace_back("that is a cure only if the replay faults without the change");
  }
  if (report.differing_runs == 0) return;
  if (std::ranges::any_of(comparison.differences, [](const Difference& each) {
        return each.differing != 0 && !each.section.type;
      })) {
    report.notes.emplace_back(settings.tolerance.is_set()
                                  ? "--rtol and --atol need the type of a buffer; --type names it"
                                  : "--type names the type of the buffers that show as words");
  }
  if (!planned.changes.empty() || report.outcomes > 1 || !planned.doubts.empty()) return;
  report.notes.emplace_back(
      report.runs == 1
          ? "nothing was changed, so the kernel may not repeat itself; --repeat 20 shows that"
          : "the replays agree with each other. The kernel may read the clock, shared or local "
            "memory that it has not written, or past the end of a buffer; or it has a rare race");
}

}  // namespace

Report run_replay(Gpu& gpu, const Subject& subject, const Planned& planned,
                  const Settings& settings) {
  Report report{.launch = subject.launch.n,
                .kernel = subject.launch.kernel,
                .changes = planned.changes,
                .notes = planned.notes,
                .recorded_result = subject.saved.result};
  run_all(gpu, subject, planned, settings, report);
  if (subject.saved.has_outputs() && report.outputs) {
    for (const run::ReachedBuffer& buffer : subject.saved.buffers) report.compared += buffer.size;
  }
  std::tie(report.verdict, report.reason) = judge(subject.saved, planned, report);
  weigh_doubts(planned, report);
  add_notes(planned, settings, report);
  return report;
}

}  // namespace cudatap::replay
