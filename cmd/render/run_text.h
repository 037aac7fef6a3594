// A run as text: a summary, and a table of launches.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cmd/render/page.h"
#include "cmd/types/typed_run.h"

namespace cudatap::render {

// As a shell would take it.
std::string command_line(const std::vector<std::string>& words);

void add_summary(const run_file::Run& run, Page& page);

// Hands out a row at a time, since the table may have millions.
class LaunchTable {
 public:
  LaunchTable(const types::TypedRun& typed, std::span<const run_file::Launch* const> launches);

  Row heading() const;
  Row row_of(const run_file::Launch& launch) const;

  void add_heading(Page& page) const { page.row(heading(), widths_); }
  void add_row(const run_file::Launch& launch, Page& page) const {
    page.row(row_of(launch), widths_);
  }

 private:
  Row cells_of(const run_file::Launch& launch) const;

  const types::TypedRun& typed_;
  // By kernel.
  std::vector<std::string> names_;
  bool shows_process_ = false;
  bool shows_time_ = false;
  bool shows_result_ = false;
  std::vector<size_t> widths_;
};

}  // namespace cudatap::render
