// The launches that `--kernel` and `--launch` pick from a run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cmd/run_file/run.h"
#include "common/base/kernel_pattern.h"

namespace cudatap::run_file {

class Selection {
 public:
  // Throws Error for a malformed expression.
  Selection(const std::optional<std::string>& kernel, std::optional<uint64_t> n);

  // With a number, exactly that launch: if the run lacks it, an Error says which it has.
  std::vector<const Launch*> launches_of(const Run& run) const;

 private:
  std::optional<KernelPattern> pattern_;
  std::optional<uint64_t> n_;
};

}  // namespace cudatap::run_file
