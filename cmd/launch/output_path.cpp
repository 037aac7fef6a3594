#include "cmd/launch/output_path.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>

#include "cmd/input/forms.h"
#include "cmd/log/log.h"
#include "common/base/error.h"
#include "common/format/ranks.h"

namespace cudatap {
namespace {

// Empty outside a launcher.
std::string own_rank() {
  for (const RankVariables& variables : kRankVariables) {
    const char* value = std::getenv(variables.rank);
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

std::string rank() {
  if (std::string given = own_rank(); !given.empty()) return given;
  log::warning("%r is 0, since no launcher has given cudatap a rank");
  return "0";
}

// A name with the rank in it, as a shell can make, is taken to be this rank's own.
void warn_if_ranks_share(const std::string& pattern) {
  const std::string given = own_rank();
  if (given.empty() || given == "0" || pattern.find(given) != std::string::npos) return;
  if (pattern.find("%r") != std::string::npos || pattern.find("%p") != std::string::npos) return;
  log::warning("rank " + given + " writes " + pattern +
               ", and the last rank to end replaces the others' runs: put %r in the name");
}

// Its files are replaced and removed, so it must not lead to another run's, or anywhere else.
std::string with_own_folder(std::string output) {
  if (std::error_code absent; std::filesystem::is_symlink(output + ".d", absent)) {
    throw Error("cannot write " + output + ": " + output +
                ".d is a symbolic link. Remove it, or give another name");
  }
  return output;
}

}  // namespace

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string expand_output_name(const std::string& pattern) {
  warn_if_ranks_share(pattern);
  std::string name;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%') {
      name += pattern[i];
      continue;
    }
    switch (pattern[++i]) {
      case 'h':
        name += host_name();
        break;
      case 'p':
        name += std::to_string(getpid());
        break;
      case 'r':
        name += rank();
        break;
      case '%':
        name += '%';
        break;
      default:
        throw Error("cannot write " + pattern + ": after % comes h, p, r, or another %");
    }
  }
  return name;
}

std::string replaceable_output(const std::string& name) {
  if (name.empty()) throw Error("the output has no name");
  if (name == "-") throw Error("cannot write the run to standard output: give a file's name");
  input::refuse_name_of_compressed(name);
  struct stat status {};
  if (stat(name.c_str(), &status) != 0) {
    if (errno != ENOENT || name.ends_with('/')) throw SystemError("cannot write " + name);
    return with_own_folder(name);
  }
  if (S_ISDIR(status.st_mode)) throw SystemError("cannot write " + name, EISDIR);
  if (!S_ISREG(status.st_mode)) throw Error("cannot write " + name + ": it is not a regular file");
  if (access(name.c_str(), W_OK) != 0) throw SystemError("cannot write " + name);
  return with_own_folder(std::filesystem::canonical(name));
}

}  // namespace cudatap
