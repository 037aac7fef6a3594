#include "cmd/jobs/run_set.h"

#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "cmd/wording/quoting.h"
#include "common/base/error.h"
#include "common/base/printable.h"

namespace cudatap::jobs {
namespace {

bool is_folder(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_special(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

// Empty where `name` has no placeholder.
std::string glob_of(const std::string& name) {
  std::string pattern;
  bool has_placeholder = false;
  for (size_t i = 0; i < name.size(); ++i) {
    const char next = name[i] == '%' ? name[i + 1] : '\0';
    if (next == 'r' || next == 'p' || next == 'h') {
      pattern += next == 'h' ? "?*" : "[0-9]*";
      has_placeholder = true;
    } else {
      pattern += quoted_for_glob(name.substr(i, 1));
    }
    if (next != '\0' && std::strchr("rph%", next) != nullptr) ++i;
  }
  return has_placeholder ? pattern : "";
}

std::vector<std::string> matches_of(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> files;
  if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) == 0) {
    files.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return files;
}

// zstd leaves the plain file beside the packed one, and that is no second rank. The last forms are
// there to be refused, so that no rank is passed over.
std::vector<std::string> plain_or_packed(const std::string& plain) {
  std::set<std::string> seen;
  // A pattern that ends in a placeholder matches a packed file under two suffixes.
  std::set<std::string> taken;
  std::vector<std::string> files;
  for (const std::string suffix : {"", ".zst", ".zstd", ".gz", ".xz", ".bz2", ".lz4", ".zip"}) {
    for (std::string& file : matches_of(plain + suffix)) {
      if (seen.insert(file.substr(0, file.size() - suffix.size())).second &&
          taken.insert(file).second) {
        files.push_back(std::move(file));
      }
    }
  }
  return files;
}

}  // namespace

bool is_set(const std::string& name) {
  struct stat status {};
  return stat(name.c_str(), &status) == 0 ? S_ISDIR(status.st_mode) : !glob_of(name).empty();
}

std::vector<std::string> files_of(const std::string& name) {
  if (!is_set(name)) return {name};
  const bool whole_folder = is_folder(name);
  std::vector<std::string> files = plain_or_packed(
      whole_folder ? quoted_for_glob(name) + (name.ends_with('/') ? "" : "/") + "*.json"
                   : glob_of(name));
  // A pattern that ends in a placeholder also matches the folders of cubins.
  std::erase_if(files, is_folder);
  if (files.empty()) {
    throw Error(whole_folder ? printable(name) + " is a folder with no .json file"
                             : "no file matches " + printable(name));
  }
  // Nobody named it, and a FIFO would never end.
  if (const auto odd = std::ranges::find_if(files, is_special); odd != files.end()) {
    throw Error(printable(*odd) + " is not a regular file");
  }
  std::ranges::sort(files, ByNumber());
  return files;
}

bool ByNumber::operator()(const std::string& first, const std::string& second) const {
  return strverscmp(first.c_str(), second.c_str()) < 0;
}

}  // namespace cudatap::jobs
