#include "cmd/ordering/escapes.h"

#include <fmt/core.h>

#include <set>

#include "cmd/ordering/wording.h"
#include "cmd/run_file/graphs.h"

namespace cudatap::ordering {
namespace {

// From when a process begins a capture until it has none open, as in Graphs::Capture.
struct OpenCaptures {
  Id id = kNoId;
  size_t count = 0;
  bool had_several = false;
  // By stream.
  std::map<Id, const run::Capture*> begun;
};

findings::Finding escape_of(const Run& run, const CallFacts& call, const run::Capture& capture) {
  const bool is_default = run.streams[call.stream].kind != StreamKind::created;
  findings::Finding finding{.kind = "escaped-launch", .launch = call.launch->n};
  finding.summary = fmt::format(
      "it went to {} while stream {} was being captured, so it ran once and is not in the graph",
      is_default ? "the default stream" : stream_in_words(run, call.stream), capture.stream);
  finding.evidence.push_back({"launch", whereabouts(run, call)});
  finding.related.push_back(
      {"capture", "begun " + whereabouts(run, {capture.time, capture.thread, capture.stream}),
       std::nullopt, capture.site.value_or(kNoId)});
  finding.data.emplace_back("stream", int64_t{call.stream});
  finding.data.emplace_back("captured_stream", int64_t{capture.stream});
  finding.next_step =
      is_default ? "launch it on the captured stream: <<<grid, block, 0, stream>>>"
                 : "launch it on the captured stream, or first have its stream wait for an event "
                   "that is recorded in the capture";
  return finding;
}

}  // namespace

void find_escapes(const findings::Subject& subject, findings::Findings& found) {
  const Run& run = subject.run;
  if (!run.graphs) return;
  // Such a thread works for the capture although another began it, as in PyTorch's backward pass.
  std::set<std::pair<Id, Id>> contributors;
  for (const run_file::Graphs::Setting& setting : run.graphs->settings) {
    if (setting.capture != kNoId) contributors.emplace(setting.capture, setting.thread);
  }
  Tally tally(found);
  std::vector<OpenCaptures> processes(run.processes.size());
  std::vector<std::map<Id, const run::Capture*>> of_threads(run.threads.size());
  Id captures = 0;
  for (const Timeline::Step& step : run.timeline->steps) {
    OpenCaptures& open = processes[step.process];
    if (step.kind == Timeline::Kind::capture) {
      const run::Capture& capture = run.timeline->captures[step.index];
      if (const auto ended = open.begun.extract(capture.stream)) {
        of_threads[ended.mapped()->thread].erase(capture.stream);
      }
      if (capture.began) {
        open.had_several = open.count++ > 0;
        if (!open.had_several) open.id = captures++;
        open.begun[capture.stream] = of_threads[capture.thread][capture.stream] = &capture;
      } else if (open.count > 0) {
        --open.count;
      }
    }
    if (step.kind != Timeline::Kind::launch || open.begun.empty()) continue;
    const CallFacts call = facts_of(run, step);
    if (call.stream == kNoId || call.launch->node != kNoId) continue;
    const auto& own = of_threads[call.thread];
    // With several open, a thread that has ended its own is no part of the others.
    const bool helps = !open.had_several && contributors.contains({open.id, call.thread});
    if (own.empty() && !helps) continue;
    const run::Capture& capture = *(own.empty() ? open.begun : own).begin()->second;
    tally.add({call.launch->kernel, call.site}, [&] { return escape_of(run, call, capture); });
  }
}

}  // namespace cudatap::ordering
