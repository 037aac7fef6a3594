// Makes the plan of a replay from a run, and from what the user wants changed.
#pragma once

#include "cmd/other_code/other_code.h"
#include "cmd/replay_plan/plan.h"
#include "cmd/types/typed_run.h"

namespace cudatap::replay {

struct Changes {
  std::optional<std::string> code;
  std::optional<std::string> kernel;
  std::vector<std::string> compiler_options;
  // NAME=VALUE
  std::vector<std::string> assignments;
  std::optional<run::Dimensions> grid;
  std::optional<run::Dimensions> block;
  std::optional<uint32_t> shared;

  bool any() const {
    return code || kernel || !compiler_options.empty() || !assignments.empty() || grid || block ||
           shared;
  }
};

// One captured launch.
struct Subject {
  const types::TypedRun& typed;
  // As the user gave it.
  const std::string& run_path;
  const run_file::Launch& launch;
  const run::SavedLaunch& saved;
};

struct Planned {
  Plan plan;
  // What is not as it was recorded. These three are fit for a terminal.
  std::vector<std::string> changes;
  std::vector<std::string> notes;
  // What may make the replay differ though the kernel does not.
  std::vector<std::string> doubts;
  // Those among them that are of memory which it may use, and which was not saved.
  std::vector<std::string> unsaved;
  // As it is before its variables are tied.
  other_code::Code code;
};

// The architecture of the GPU that it ran on.
unsigned recorded_sm(const Subject& subject);

// These throw Error, with the reason why it cannot be replayed. `sm` is the GPU's.

// The recorded code or that of --code, as it is before its variables are tied.
other_code::Code code_to_run(const Subject& subject, const Changes& changes, unsigned sm);
Planned make_plan(const Subject& subject, const Changes& changes, unsigned sm);

}  // namespace cudatap::replay
