#include "cmd/commands/report_files.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdio>

#include "common/base/error.h"

namespace cudatap {
namespace {

bool are_one_file(const std::string& first, const std::string& second) {
  struct stat one {};
  struct stat other {};
  return stat(first.c_str(), &one) == 0 && stat(second.c_str(), &other) == 0 &&
         one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

// In place, since it may be a pipe or a file that the CI system holds open.
void write_whole(const std::string& path, const std::string& content) {
  std::FILE* file = std::fopen(path.c_str(), "we");
  if (file == nullptr) throw SystemError("cannot write " + path);
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size();
  if (std::fclose(file) != 0 || !written) throw SystemError("cannot write " + path);
}

}  // namespace

void ReportFiles::check_against(const std::vector<std::string>& inputs) const {
  std::vector<std::pair<std::string, std::string>> earlier;
  for (const auto& [option, path] : {std::pair("--junit", junit), std::pair("--markdown", markdown),
                                     std::pair("--sarif", sarif)}) {
    if (!path) continue;
    for (const auto& [other, its_path] : earlier) {
      if (its_path != *path && !are_one_file(its_path, *path)) continue;
      throw Error(
          fmt::format("{} and {} name one file, {}: give each its own", other, option, its_path));
    }
    for (const std::string& input : inputs) {
      if (!are_one_file(*path, input)) continue;
      throw Error("the report would overwrite " + input + ": give it a name of its own");
    }
    earlier.emplace_back(option, *path);
  }
}

void ReportFiles::write(const render::Outcome& outcome, const std::string& sarif_log) const {
  if (junit) write_whole(*junit, render::junit_report(outcome));
  if (markdown) write_whole(*markdown, render::markdown_report(outcome));
  if (sarif) write_whole(*sarif, sarif_log);
}

}  // namespace cudatap
