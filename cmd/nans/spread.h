// Tells the launches at which a NaN began from those that only passed one on.
//
// A kernel that merely copies is not seen to move a NaN. So once a launch is given memory that may
// hold one, all the memory that it is given may hold it too.
#pragma once

#include "cmd/records/nan.h"
#include "cmd/run_file/run.h"

namespace cudatap::nans {

struct Beginning {
  const run::Nan* nan = nullptr;
  const run_file::Launch* launch = nullptr;
  // The launch's place in the timeline.
  size_t step = 0;
  // Where the exit's address and those of the origins lie.
  std::optional<run_file::Pointer> exit;
  std::vector<std::optional<run_file::Pointer>> origins;
  // An earlier launch whose NaN this one has loaded, besides making its own.
  std::optional<uint64_t> also_follows;
  // Of one that is not proven: a launch that loaded a NaN from memory that this one was given.
  std::optional<uint64_t> confirmed_by;
  // Launches that stored a NaN which may come from this one.
  uint64_t heirs = 0;
  std::optional<uint64_t> first_heir;

  bool is_certain() const { return (is_proven(*nan) || confirmed_by) && !also_follows; }
};

// The run has its timeline and its NaNs. In the order of the launches.
std::vector<Beginning> beginnings_in(const run_file::Run& run);

}  // namespace cudatap::nans
