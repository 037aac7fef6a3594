// Runs a plan, and judges what came of it against the recording.
#pragma once

#include <chrono>

#include "cmd/diff/comparison.h"
#include "cmd/replay/comparison.h"
#include "cmd/replay_gpu/gpu.h"

namespace cudatap::replay {

struct Settings {
  uint64_t runs = 1;
  diff::Tolerance tolerance;
  // For the buffers whose type is not known, or null.
  run::TypeRef type;
  std::optional<std::chrono::nanoseconds> timeout;
};

struct Report {
  uint64_t launch = 0;
  run::Id kernel = 0;
  diff::Verdict verdict = diff::Verdict::unknown;
  // Empty where the buffers say it all. Like the next two, it is fit for a terminal.
  std::string reason;
  std::vector<std::string> changes;
  std::vector<std::string> notes;
  // Empty where the end was not seen.
  run::Result recorded_result;
  // Of the last run. Empty if there was none, or it did not end.
  run::Result result;
  bool is_still_running = false;

  // Of the first run that differs, or else of the first.
  Comparison comparison;
  std::optional<Hash> outputs;
  // In bytes: what it can reach, if that was compared.
  uint64_t compared = 0;

  uint64_t runs = 0;
  uint64_t differing_runs = 0;
  // How many different results there were, to the bit.
  uint64_t outcomes = 0;
  // Of the runs that succeeded, in rising order.
  std::vector<double> microseconds;
};

// Throws Error where it cannot be run. After a fault, `gpu` must start afresh. While the kernel is
// still running, the process can only end.
Report run_replay(Gpu& gpu, const Subject& subject, const Planned& planned,
                  const Settings& settings);

}  // namespace cudatap::replay
