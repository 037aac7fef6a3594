// The files that --junit, --markdown, --sarif and --html name.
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
  std::optional<std::string> html;

  bool any() const { return junit || markdown || sarif || html; }
  // Throws Error if one of them would overwrite an input, or another of them.
  void check_against(const std::vector<std::string>& inputs) const;
  // Without a `page`, the HTML file gets the outcome's text.
  void write(const render::Outcome& outcome, const std::string& sarif_log,
             const std::string& page = "") const;
};

// Throws Error if `output` is one of the inputs, by any name, or is named as if compressed.
void check_output(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace cudatap
