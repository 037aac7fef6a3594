// What a kernel's code tells of whether it can be replayed, and of the variables that it can use.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/base/bytes.h"

namespace cudatap::capturing {

struct KernelNeeds {
  // Why no replay of it could be right.
  std::string refusal;
  // As in run::SavedLaunch.
  std::vector<std::string> doubts;
  std::vector<std::string> unsaved;
  // The __device__ variables whose addresses it takes. Empty where any may be among them.
  std::optional<std::set<std::string>> globals;
  bool may_read_constants = true;
};

// Damage throws Error.
KernelNeeds needs_in_cubin(Bytes cubin, const std::string& kernel);
KernelNeeds needs_in_ptx(std::string_view ptx, const std::string& kernel);

}  // namespace cudatap::capturing
