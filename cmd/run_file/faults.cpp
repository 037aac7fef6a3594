#include "cmd/run_file/faults.h"

#include "cmd/run_file/sites.h"
#include "cmd/run_file/tables.h"
#include "common/base/hash.h"
#include "common/format/results.h"

namespace cudatap::run_file {
namespace {

// It becomes a part of a path.
void check_name(const std::optional<run::KeptFile>& file) {
  if (file && !Hash::from_hex(file->hash)) {
    throw Error("a file's \"hash\" is not 32 hexadecimal digits");
  }
}

}  // namespace

void add_fault(Run& run, run::Fault fault) {
  look_up(run.threads, fault.thread, "thread");
  look_up(run.contexts, fault.context, "context");
  checked_site(run, fault.site);
  made_if_absent(run.faults).reports.push_back(std::move(fault));
}

void add_progress(Run& run, run::Progress progress) {
  look_up(run.contexts, progress.context, "context");
  for (const run::Unfinished& each : progress.unfinished)
    look_up(run.streams, each.stream, "stream");
  made_if_absent(run.faults).progress.push_back(std::move(progress));
}

void add_core_dump(Run& run, run::CoreDump dump) {
  look_up(run.processes, dump.process, "process");
  check_name(dump.core);
  check_name(dump.memory);
  for (const run::DumpedGrid& grid : dump.grids) {
    if (!grid.fault) continue;
    if (grid.fault->access && grid.fault->access->size == 0) throw Error("an access has no size");
  }
  made_if_absent(run.faults).dumps.push_back(std::move(dump));
}

void add_timeout(Run& run, const run::Timeout& timeout) {
  made_if_absent(run.faults).timeout = timeout;
}

bool has_blocking_launches(const run::Process& process) {
  const auto setting = process.environment.find("CUDA_LAUNCH_BLOCKING");
  return setting != process.environment.end() && setting->second == "1";
}

bool was_accepted(const Run& run, Id stream, uint64_t time, std::optional<int32_t> result) {
  if (!result || !ends_context(*result) || !run.faults || stream == kNoId) return result == 0;
  const Id context = run.streams[stream].context;
  const auto report = std::ranges::find(run.faults->reports, context, &run::Fault::context);
  return report != run.faults->reports.end() && time <= report->time &&
         has_blocking_launches(run.processes[run.contexts[context].process]);
}

const run::CoreDump* core_dump_of(const Run& run, Id process) {
  if (!run.faults) return nullptr;
  const auto dump = std::ranges::find(run.faults->dumps, process, &run::CoreDump::process);
  return dump != run.faults->dumps.end() ? &*dump : nullptr;
}

}  // namespace cudatap::run_file
