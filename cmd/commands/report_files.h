// The files that --junit, --markdown and --sarif name.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cmd/render/ci_reports.h"

namespace cudatap {

struct ReportFiles {
  std::optional<std::string> junit;
  std::optional<std::string> markdown;
  std::optional<std::string> sarif;

  bool any() const { return junit || markdown || sarif; }
  // Throws Error if one of them would overwrite an input.
  void check_against(const std::vector<std::string>& inputs) const;
  void write(const render::Outcome& outcome, const std::string& sarif_log = "") const;
};

}  // namespace cudatap
