// `cudatap report` and `cudatap export`, which write one run in another form.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cudatap {

struct ExportArguments {
  std::string run;
  std::string output;
  std::optional<std::string> kernel;
  std::vector<std::string> signatures;
};

struct ReportArguments : ExportArguments {
  std::optional<uint64_t> launch;
  std::vector<std::string> ignore_files;
  bool no_sass = false;
};

// These return the exit code.
int report_command(const ReportArguments& arguments);
int export_command(const ExportArguments& arguments);

}  // namespace cudatap
