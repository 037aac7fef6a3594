// What a run tells of faults and hangs.
#pragma once

#include "cmd/records/faults.h"
#include "cmd/run_file/run.h"

namespace cudatap::run_file {

struct Faults {
  std::vector<run::Fault> reports;
  std::vector<run::Progress> progress;
  std::vector<run::CoreDump> dumps;
  std::optional<run::Timeout> timeout;
};

// These throw Error for a record that does not fit the run.
void add_fault(Run& run, run::Fault fault);
void add_progress(Run& run, run::Progress progress);
void add_core_dump(Run& run, run::CoreDump dump);
void add_timeout(Run& run, const run::Timeout& timeout);

bool has_blocking_launches(const run::Process& process);

// Whether the driver took a launch of that time. Where launches block, one that faults returns the
// error itself.
bool was_accepted(const Run& run, Id stream, uint64_t time, std::optional<int32_t> result);
inline bool was_accepted(const Run& run, const Launch& launch) {
  return launch.result == 0 || was_accepted(run, launch.stream, launch.time, launch.result);
}

// Null where the process has none.
const run::CoreDump* core_dump_of(const Run& run, Id process);

}  // namespace cudatap::run_file
