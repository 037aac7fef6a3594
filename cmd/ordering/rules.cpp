#include "cmd/ordering/rules.h"

#include "cmd/ordering/escapes.h"
#include "cmd/ordering/namesakes.h"
#include "cmd/ordering/races.h"

namespace cudatap::ordering {
namespace {

// Of the streams and threads that have put work on the GPU.
struct Spread {
  size_t streams = 0;
  size_t blocking_streams = 0;
  size_t threads = 0;
};

std::vector<Spread> spreads_of(const Run& run) {
  std::vector<Spread> spreads(run.processes.size());
  std::vector<bool> is_seen_stream(run.streams.size());
  std::vector<bool> is_seen_thread(run.threads.size());
  for (const Timeline::Step& step : run.timeline->steps) {
    const CallFacts call = facts_of(run, step);
    if (call.stream == kNoId) continue;
    Spread& spread = spreads[step.process];
    if (!is_seen_stream[call.stream]) {
      const run::Stream& stream = run.streams[call.stream];
      ++spread.streams;
      if (!stream.non_blocking && stream.kind != StreamKind::legacy) ++spread.blocking_streams;
    }
    if (!is_seen_thread[call.thread]) ++spread.threads;
    is_seen_stream[call.stream] = is_seen_thread[call.thread] = true;
  }
  return spreads;
}

// By process: whether it can have a race, and the run can show one.
std::vector<bool> processes_to_search(const Run& run, findings::Findings& found) {
  const std::vector<Spread> spreads = spreads_of(run);
  std::vector<bool> is_searched(spreads.size());
  bool is_old = false;
  bool is_serial = false;
  bool has_blocking = false;
  for (const run::Process& process : run.processes) {
    const Spread& spread = spreads[process.id];
    is_searched[process.id] = process.syncs && (spread.streams > 1 || spread.threads > 1);
    is_old |= !process.syncs && (spread.streams > 1 || spread.threads > 1);
    is_serial |= process.syncs && spread.streams > 1 && run_file::has_blocking_launches(process);
    has_blocking |= process.syncs && spread.blocking_streams > 1;
  }
  if (is_old) {
    found.unchecked.emplace_back(
        "the order of streams and threads: the run is from a cudatap that recorded no waits");
  }
  if (is_serial) {
    found.unchecked.emplace_back(
        "the order that launches would have without CUDA_LAUNCH_BLOCKING, which waits for each");
  }
  if (has_blocking && lacks_launches(run)) {
    found.unchecked.emplace_back(
        "the order of blocking streams: a launch that is not in the run may order them");
  }
  return is_searched;
}

}  // namespace

void find(const findings::Subject& subject, findings::Findings& found) {
  const Constants constants(subject.run);
  find_escapes(subject, found);
  find_namesakes(subject, constants, found);
  const std::vector<bool> is_searched = processes_to_search(subject.run, found);
  if (std::ranges::count(is_searched, true) != 0) {
    find_races(subject, constants, is_searched, found);
  }
}

}  // namespace cudatap::ordering
