// A run's call sites: stacks and NVTX ranges.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cmd/records/sites.h"
#include "cmd/run_file/run.h"

namespace cudatap::run_file {

// Every id in it is a valid index into its table.
struct Sites {
  std::vector<run::Frame> frames;
  std::vector<run::Stack> stacks;
  std::vector<run::Site> sites;
};

// These throw Error for an id that is out of turn, or that no earlier record defines.
void add_frame(Run& run, run::Frame frame);
void add_stack(Run& run, run::Stack stack);
void add_site(Run& run, run::Site site);

// Returns kNoId for none, and throws Error for one that no earlier record defines.
Id checked_site(const Run& run, std::optional<Id> site);

// Innermost first. Empty for no stack.
std::vector<const run::Frame*> frames_of(const Run& run, std::optional<Id> stack);

// The frame that `called_from` names, or null.
const run::Frame* calling_frame(const Run& run, Id site);

// The line of the user's own code that made the call, as in "solver.cu:88". Empty if it is unknown.
std::string called_from(const Run& run, Id site);

}  // namespace cudatap::run_file
