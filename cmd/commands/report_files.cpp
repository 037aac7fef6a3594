#include "cmd/commands/report_files.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "cmd/input/forms.h"
#include "cmd/render/html/diff_page.h"
#include "cmd/render/output.h"
#include "common/base/error.h"

namespace cudatap {
namespace {

bool are_one_file(const std::string& first, const std::string& second) {
  struct stat one {};
  struct stat other {};
  return stat(first.c_str(), &one) == 0 && stat(second.c_str(), &other) == 0 &&
         one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

}  // namespace

void ReportFiles::check_against(const std::vector<std::string>& inputs) const {
  std::vector<std::pair<std::string, std::string>> earlier;
  for (const auto& [option, path] : {std::pair("--junit", junit), std::pair("--markdown", markdown),
                                     std::pair("--sarif", sarif), std::pair("--html", html)}) {
    if (!path) continue;
    if (*path == "-") {
      throw Error(fmt::format("{} needs a file: standard output has the result as text", option));
    }
    for (const auto& [other, its_path] : earlier) {
      if (its_path != *path && !are_one_file(its_path, *path)) continue;
      throw Error(
          fmt::format("{} and {} name one file, {}: give each its own", other, option, its_path));
    }
    check_output(*path, inputs);
    earlier.emplace_back(option, *path);
  }
}

void ReportFiles::write(const render::Outcome& outcome, const std::string& sarif_log,
                        const std::string& page) const {
  if (junit) render::write_whole(*junit, render::junit_report(outcome));
  if (markdown) render::write_whole(*markdown, render::markdown_report(outcome));
  if (sarif) render::write_whole(*sarif, sarif_log);
  if (html) render::write_whole(*html, page.empty() ? render::html::outcome_page(outcome) : page);
}

void check_output(const std::string& output, const std::vector<std::string>& inputs) {
  input::refuse_name_of_compressed(output);
  for (const std::string& input : inputs) {
    if (!are_one_file(output, input)) continue;
    throw Error("the output would overwrite " + input + ": give it a name of its own");
  }
}

}  // namespace cudatap
