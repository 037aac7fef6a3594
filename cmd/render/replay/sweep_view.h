// What came of a sweep, as text and as JSON, on standard output.
#pragma once

#include "cmd/sweep/sweep.h"
#include "cmd/types/typed_run.h"

namespace cudatap::render {

struct SweepView {
  const types::TypedRun& typed;
  const run_file::Launch& launch;
  const sweep::Sweep& sweep;
  // What every level has that the recording had not.
  std::vector<std::string> changes;
  // For a shell. With a level's option appended, it replays that level.
  std::string command;
};

void print_sweep(const SweepView& view);
void print_sweep_json(const SweepView& view);

}  // namespace cudatap::render
